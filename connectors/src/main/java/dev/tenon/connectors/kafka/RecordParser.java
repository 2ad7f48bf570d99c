package dev.tenon.connectors.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.tenon.core.operator.Trace;
import dev.tenon.core.spec.Feed;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.Table;
import dev.tenon.core.table.ChangeSource;
import dev.tenon.core.table.TableChange;
import dev.tenon.engine.Input;
import dev.tenon.engine.Origin;
import dev.tenon.engine.Split;
import dev.tenon.engine.decode.BadRow;
import dev.tenon.engine.decode.Json;
import dev.tenon.engine.decode.RawRecord;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Takes the records of one feed apart: key, value and headers. */
record RecordParser(Feed feed, RegistryDeserializer payloads, RecordDecoder decoder) {
    /** A decoder remembers the records that it has read, so each pass over a topic needs a parser of its own. */
    RecordParser(Feed feed, RegistryDeserializer payloads) {
        this(feed, payloads, RecordDecoder.of(feed));
    }
    /** Decodes a record, or gives {@link Input.Unreadable}. It throws {@link KafkaError} while the registry is down. */
    Input decode(Split split, ConsumerRecord<byte[], byte[]> record) {
        Origin.Offset origin =
                new Origin.Offset(split, record.offset(), feed instanceof Source ? eventOf(record) : null);
        RawRecord value;
        try {
            value = payloads.value(record.value(), feed instanceof Table);
        } catch (BadRow bad) {
            return new Input.Unreadable(feed, origin, bad.reason(), Json.excerpt(record.value()));
        }
        RawRecord key = feed instanceof Table table ? payloads.tableKey(record.key(), table) : null;
        Input input = decoder.decode(origin, key, value, name -> attribute(payloads, record, name));
        if (input instanceof Input.Change change && record.timestamp() >= 0) {
            OptionalLong time = OptionalLong.of(TimeUnit.MILLISECONDS.toMicros(record.timestamp()));
            return new Input.Change(change.feed(), change.origin(), sentAt(change.change(), time), change.raw());
        }
        return input;
    }

    /** A change with no position is given its record's time, which orders it if its key has moved to another partition. */
    private static TableChange sentAt(TableChange change, OptionalLong time) {
        ChangeSource source = change.source();
        if (source.position().isKnown() || source.readTime().isPresent()) {
            return change;
        } else if (change instanceof TableChange.Upsert row
                && (row.snapshot() == TableChange.Snapshot.PLAIN || row.snapshot() == TableChange.Snapshot.NO)) {
            return new TableChange.Upsert(
                    row.values(), row.time(), source.readAt(time), row.snapshot(), row.needsFreeKey());
        } else if (change instanceof TableChange.Delete delete) {
            return new TableChange.Delete(delete.values(), delete.time(), source.readAt(time));
        }
        return change;
    }

    private static Origin.@Nullable Event eventOf(ConsumerRecord<byte[], byte[]> record) {
        String id = header(record, "ce_id");
        String source = id == null ? null : header(record, "ce_source");
        return id == null || source == null ? null : new Origin.Event(source, id);
    }

    static @Nullable String attribute(
            RegistryDeserializer payloads, ConsumerRecord<byte[], byte[]> record, String name) {
        return switch (name) {
            case "key" -> text(payloads.key(record.key()));
            case "timestamp" -> record.timestamp() < 0 ? null : Long.toString(record.timestamp());
            case "partition" -> Integer.toString(record.partition());
            case "offset" -> Long.toString(record.offset());
            case Trace.NAME -> attributeOrHeader(record, "ce_" + Trace.NAME, name);
            case "datacontenttype" -> header(record, "content-type");
            default -> attributeOrHeader(record, "ce_" + name, name);
        };
    }

    private static @Nullable String attributeOrHeader(
            ConsumerRecord<byte[], byte[]> record, String attribute, String header) {
        String value = header(record, attribute);
        return value != null ? value : header(record, header);
    }

    private static @Nullable String header(ConsumerRecord<byte[], byte[]> record, String name) {
        for (Header header : record.headers().toArray()) {
            if (header.key().equalsIgnoreCase(name)) {
                return text(header.value());
            }
        }
        return null;
    }

    private static @Nullable String text(byte @Nullable [] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }
}
