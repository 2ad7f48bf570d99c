package dev.tenon.engine.expect;

import dev.tenon.core.spec.Expectation;
import dev.tenon.core.spec.Pipeline;
import dev.tenon.core.time.Times;
import dev.tenon.core.value.Durations;
import dev.tenon.engine.task.Transaction;
import dev.tenon.state.header.CounterNames;
import dev.tenon.state.header.FeedState;
import dev.tenon.state.header.Header;
import java.math.BigDecimal;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;

/** The expectations that a tick judges, by the wall clock and the counts so far. */
public final class TimedRules {
    /** When a rule's current span began; and the rows and NULLs that had been counted by then. */
    static final String SINCE = "since:";

    private static final String ROWS_BEFORE = "rowsBefore:";
    private static final String NULLS_BEFORE = "nullsBefore:";

    private final Transaction transaction;
    private final Header header;
    private final Header totals;
    private final Expectation expectation;
    private final List<FeedState> feeds;
    private final long now;

    TimedRules(Transaction transaction, Pipeline pipeline, Header totals, Expectation expectation) {
        this.transaction = transaction;
        this.header = transaction.header();
        this.totals = totals;
        this.expectation = expectation;
        this.feeds = pipeline.sources().stream()
                .filter(source -> expectation.source() == null || source.name().equals(expectation.source()))
                .map(totals::feed)
                .toList();
        this.now = transaction.nowMicros();
    }

    void judge(long upSince) {
        if (expectation.rule() instanceof Expectation.NullRate rate) {
            nullRate(rate);
        } else if (expectation.rule() instanceof Expectation.Volume volume) {
            volume(volume, upSince);
        } else if (expectation.rule() instanceof Expectation.Freshness freshness) {
            freshness(freshness, upSince);
        } else if (expectation.rule() instanceof Expectation.Lag lag) {
            lag(lag, upSince);
        }
    }

    /** When a rule could next be broken though no row comes. The header has the counts of all shards. */
    static long nextMicros(Header totals, Expectation expectation) {
        String id = expectation.id();
        Long since = totals.numbers.get(SINCE + id);
        boolean hasRows = totals.number(CounterNames.JUDGED + id) > totals.number(ROWS_BEFORE + id);
        boolean isFailing = totals.number(CounterNames.FAILING + id) != 0;
        if (since == null) {
            return Times.END;
        } else if (expectation.rule() instanceof Expectation.NullRate rate && hasRows) {
            return since + Times.micros(rate.over());
        } else if (expectation.rule() instanceof Expectation.Volume volume && (hasRows || volume.min() > 0)) {
            return since + Times.micros(volume.over());
        } else if (expectation.rule() instanceof Expectation.Freshness freshness && !isFailing) {
            return since + Times.micros(freshness.limit());
        } else if (expectation.rule() instanceof Expectation.Lag lag && !isFailing) {
            FeedState source = expectation.source() == null ? null : totals.feeds.get(expectation.source());
            long reached = source == null ? totals.watermark : source.progress.greatest;
            return reached == Times.BEGINNING ? Times.END : reached + Times.micros(lag.limit());
        }
        return Times.END;
    }

    /** Adds the spans that the first shard keeps to the header that stands for all shards. */
    public static void addSpans(Header shard, Header total) {
        shard.numbers.forEach((name, number) -> {
            if (name.startsWith(SINCE) || name.startsWith(ROWS_BEFORE)) {
                total.numbers.put(name, number);
            }
        });
    }

    private void nullRate(Expectation.NullRate rate) {
        long rows = rowsInSpan();
        boolean isOver =
                header.numbers.containsKey(SINCE + expectation.id()) && spanMicros() >= Times.micros(rate.over());
        if (rows > 0 && (isOver || hasEnded())) {
            long nulls = nulls() - header.number(NULLS_BEFORE + expectation.id());
            boolean isBroken =
                    BigDecimal.valueOf(nulls * 100).compareTo(rate.maxPercent().multiply(BigDecimal.valueOf(rows))) > 0;
            String most = rate.maxPercent().toPlainString();
            decide(
                    isBroken,
                    () -> "%s is NULL in %d of %d rows, more than %s%%".formatted(rate.name(), nulls, rows, most));
            beginSpan();
        } else if (rows == 0 && isOver) {
            // The next span begins with the next row, so a quiet pipeline need not commit.
            header.numbers.remove(SINCE + expectation.id());
        } else if (rows > 0) {
            header.numbers.putIfAbsent(SINCE + expectation.id(), now);
        }
    }

    private void volume(Expectation.Volume volume, long upSince) {
        long rows = rowsInSpan();
        header.numbers.putIfAbsent(SINCE + expectation.id(), now);
        if (readsFiles() || spanMicros() < Times.micros(volume.over())) {
            return;
        }
        // A tick that comes late has seen a longer span.
        double scale = (double) spanMicros() / Times.micros(volume.over());
        boolean tooFew = rows < volume.min() && now - upSince >= spanMicros();
        String bound = tooFew ? "fewer than " + volume.min() : "more than " + volume.max();
        decide(
                tooFew || rows > volume.max() * scale,
                () -> "%d rows came in %s, %s".formatted(rows, rounded(spanMicros()), bound));
        beginSpan();
    }

    private void freshness(Expectation.Freshness freshness, long upSince) {
        if (rowsInSpan() > 0 || !header.numbers.containsKey(SINCE + expectation.id())) {
            beginSpan();
            decide(false, () -> "");
        } else if (!hasEnded()
                && !isFailing()
                && Math.min(spanMicros(), now - upSince) > Times.micros(freshness.limit())) {
            decide(true, () -> "no row has come for " + rounded(spanMicros()));
        }
    }

    private void lag(Expectation.Lag lag, long upSince) {
        long reached = expectation.source() == null ? totals.watermark : feeds.get(0).progress.greatest;
        if (reached == Times.BEGINNING || readsFiles()) {
            return;
        }
        boolean isBroken = now - reached > Times.micros(lag.limit());
        header.numbers.putIfAbsent(SINCE + expectation.id(), now);
        // A pipeline that has just been started or resumed must get the time to catch up.
        boolean mayCatchUp = expectation.otherwise() == Expectation.Otherwise.FAIL
                && Math.min(spanMicros(), now - upSince) <= Times.micros(lag.limit());
        if (!isBroken || (!isFailing() && !mayCatchUp)) {
            decide(
                    isBroken,
                    () -> "event time is %s behind the clock, more than %s"
                            .formatted(rounded(now - reached), Durations.format(lag.limit())));
        }
    }

    private void decide(boolean isBroken, Supplier<String> how) {
        if (!isBroken) {
            header.numbers.remove(CounterNames.FAILING + expectation.id());
            return;
        }
        header.numbers.put(CounterNames.FAILING + expectation.id(), 1L);
        Violation violation = new Violation(expectation, now, how.get(), null, null);
        if (expectation.otherwise() == Expectation.Otherwise.FAIL && header.stopped == null) {
            Pause.begin(transaction, violation);
        } else {
            violation.report(transaction);
        }
    }

    private boolean isFailing() {
        return header.number(CounterNames.FAILING + expectation.id()) != 0;
    }

    private void beginSpan() {
        header.numbers.put(SINCE + expectation.id(), now);
        header.numbers.merge(ROWS_BEFORE + expectation.id(), rows(), Math::max);
        header.numbers.merge(NULLS_BEFORE + expectation.id(), nulls(), Math::max);
    }

    private long spanMicros() {
        return now - header.number(SINCE + expectation.id());
    }

    private long rowsInSpan() {
        return Math.max(0, rows() - header.number(ROWS_BEFORE + expectation.id()));
    }

    private long rows() {
        return totals.number(CounterNames.JUDGED + expectation.id());
    }

    private long nulls() {
        return totals.number(CounterNames.NULLS + expectation.id());
    }

    private boolean hasEnded() {
        return feeds.stream().allMatch(feed -> feed.progress.ended);
    }

    /** Whether the sources are files or have ended. When and how fast a file is read says nothing about its rows. */
    private boolean readsFiles() {
        return hasEnded()
                || feeds.stream().flatMap(feed -> feed.splits.values().stream()).anyMatch(split -> split.isFile);
    }

    private static String rounded(long micros) {
        return Durations.format(
                Durations.ofMicros(micros).truncatedTo(micros < 1_000_000 ? ChronoUnit.MILLIS : ChronoUnit.SECONDS));
    }
}
