package dev.tenon.cdc;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** How a connection to MySQL or MariaDB is encrypted. Their drivers have different words, and a URL may use either's. */
enum TlsMode {
    DISABLED("disabled", "disable"),
    /** MariaDB's driver has no such mode. */
    PREFERRED("preferred", "trust"),
    REQUIRED("required", "trust"),
    VERIFY_CA("verify_ca", "verify-ca"),
    VERIFY_IDENTITY("verify_identity", "verify-full");

    private final String inMySql;
    private final String inMariaDb;

    TlsMode(String inMySql, String inMariaDb) {
        this.inMySql = inMySql;
        this.inMariaDb = inMariaDb;
    }

    /** The mode that a driver's settings name, by {@code sslMode} or by the older {@code useSSL}. */
    static TlsMode of(DatabaseAddress address, Map<?, ?> settings) {
        Map<String, String> lower = new HashMap<>();
        settings.forEach((name, value) -> lower.put(
                name.toString().toLowerCase(Locale.ROOT), value.toString().toLowerCase(Locale.ROOT)));
        String word = lower.get("sslmode");
        if (word == null) {
            return ofFlags(address, lower);
        }
        return Stream.of(DISABLED, REQUIRED, PREFERRED, VERIFY_CA, VERIFY_IDENTITY)
                .filter(mode -> mode.inMySql.equals(word) || mode.inMariaDb.equals(word))
                .findFirst()
                .orElseThrow(() -> DatabaseError.lasting(
                        "the sslMode for %s is unknown\n  use disabled, preferred, required, verify_ca or verify_identity"
                                .formatted(address)));
    }

    private static TlsMode ofFlags(DatabaseAddress address, Map<String, String> settings) {
        Predicate<String> isSet = name -> "true".equals(settings.get(name));
        if ("false".equals(settings.get("usessl"))) {
            return DISABLED;
        } else if (address.product() == DatabaseAddress.Product.MARIADB && isSet.test("usessl")) {
            return isSet.test("trustservercertificate") ? REQUIRED : VERIFY_IDENTITY;
        }
        return isSet.test("verifyservercertificate") ? VERIFY_CA : isSet.test("requiressl") ? REQUIRED : PREFERRED;
    }

    String word(boolean isMariaDb) {
        return isMariaDb ? inMariaDb : inMySql;
    }
}
