package dev.tenon.engine.table;

import dev.tenon.core.table.Provenance;
import java.util.OptionalLong;

/**
 * A change's place among the others of its table.
 *
 * @param timeMicros from when it holds, unless its predecessor's time is later
 * @param eventTime what it moves the table's watermark to, if it does
 * @param isNew false for a truncate that has come before
 */
public record ChangePosition(Provenance provenance, long timeMicros, OptionalLong eventTime, boolean isNew) {}
