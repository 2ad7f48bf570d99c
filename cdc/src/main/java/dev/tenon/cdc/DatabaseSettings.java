package dev.tenon.cdc;

import dev.tenon.core.spec.From;
import dev.tenon.core.spec.Setting;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the connector's keys in a pipeline file. */
record DatabaseSettings(boolean isPostgres, String example) {

    /** Debezium options that users may not set, because Tenon relies on them to lose no change. */
    private static final Pattern RESERVED = Pattern.compile("name|connector\\.class|topic\\.prefix|plugin\\.name"
            + "|offset\\..*|schema\\.history\\.internal|(table|schema|database|message\\.prefix)\\.(in|ex)clude\\.list"
            + "|slot\\.drop\\.on\\.stop|publication\\.autocreate\\.mode|database\\.(hostname|port|dbname)"
            + "|transforms.*|notification\\..*|record\\.processing\\..*");

    From from(Setting settings) {
        Setting.Keys mapping = isPostgres
                ? settings.mapping().allow("url", "table", "options", "skip-changes", "slot-may-fill-disk")
                : settings.mapping().allow("url", "table", "options", "skip-changes");
        DatabaseAddress address = address(mapping.required("url", example));
        Setting table = mapping.required("table", isPostgres ? "public.customers" : "customers");
        try {
            DatabaseTable named = DatabaseUrl.table(address, table.text(), Map.of());
            return new DatabaseTable(
                    address,
                    named.schema(),
                    named.table(),
                    mapping.optional("options").map(DatabaseSettings::options).orElse(Map.of()),
                    mapping.optional("skip-changes").map(Setting::flag).orElse(false),
                    mapping.optional("slot-may-fill-disk").map(Setting::flag).orElse(false));
        } catch (IllegalArgumentException wrong) {
            throw table.error(
                    "in %s, %s".formatted(settings.name(), wrong.getMessage()),
                    "write it as {url: \"%s\", table: customers}".formatted(example));
        }
    }

    private DatabaseAddress address(Setting url) {
        try {
            DatabaseAddress address = DatabaseUrl.parse(url.text());
            if (address.isPostgres() != isPostgres) {
                throw url.error(
                        url.name() + " is that of another kind of database",
                        "put it under " + (isPostgres ? "mysql" : "postgres"));
            }
            return address;
        } catch (IllegalArgumentException wrong) {
            throw url.error(url.name() + " " + wrong.getMessage(), "write it as " + example);
        }
    }

    private static Map<String, String> options(Setting value) {
        Map<String, String> options = new HashMap<>();
        value.mapping().entries().forEach((name, setting) -> {
            if (RESERVED.matcher(name).matches()) {
                throw setting.errorAtKey("Tenon sets the option " + name + " itself", "remove it");
            }
            options.put(
                    name,
                    name.equals("snapshot.mode")
                            ? setting.oneOf(List.of("initial", "no_data"))
                            : setting.textOrEmpty());
        });
        return Map.copyOf(options);
    }
}
