package dev.tenon.core.operator;

import java.util.Map;

/**
 * How far one tick advances the operators. All shards use the same value.
 *
 * @param retentionClock the wall-clock time against which retention is measured
 * @param tablesComplete for each ready table, the time before which its versions are all known
 */
public record Progress(long watermark, long retentionClock, Map<String, Long> tablesComplete) {
    public Progress least(Progress other) {
        return new Progress(
                Math.min(watermark, other.watermark), Math.min(retentionClock, other.retentionClock), tablesComplete);
    }
}
