package dev.tenon.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One pipeline's state in this process, over maps in memory or in a file. It behaves as the one in Redis does, turns,
 * claims and TTLs included. Turns and claims are not kept in the maps, since their holders end with the process.
 */
final class LocalStore implements Store {
    // The store's own maps. None of the engine's has a name that starts with #.
    private static final String HEAD = "#head";
    private static final String PAGES = "#outbox";
    private static final String DEAD_LETTERS = "#dead-letters";
    private static final String EXPIRIES = "#expiries";
    private static final byte[] HEADER = {'h'};
    private static final byte[] NUMBERS = {'n'};
    private static final int NUMBER_COUNT = 8;
    private static final byte[] PROBLEM = {'p'};

    private final Maps maps;
    private final Clock clock;
    private final Map<Integer, Store> shards = new HashMap<>();
    private final Map<String, Long> expiries = new HashMap<>();
    /** For each page of the outbox, until when it is claimed. */
    private final NavigableMap<Long, Long> claims = new TreeMap<>();

    private long turn;
    private long turnUntil = Long.MIN_VALUE;
    private long stamp;
    private long outboxBytes;
    private long firstDeadLetter;
    private long nextDeadLetter;
    private long setAside;
    private long setAsideBytes;
    private long troublePage;
    private long troubleSince;

    /** Goes on from what the maps hold. */
    LocalStore(Maps maps, Clock clock) {
        this.maps = maps;
        this.clock = clock;
        restore();
    }

    @Override
    public synchronized Head head(long replica, long turnMicros) {
        boolean hasTurn = turnMicros > 0 && !isAnothersTurn(replica);
        if (hasTurn) {
            turn = replica;
            turnUntil = clock.nowMicros() + turnMicros;
        }
        return new Head(stamp, maps.get(HEAD, HEADER), clock.nowMicros(), hasTurn, outboxSize());
    }

    @Override
    public synchronized void passTurn(long replica) {
        if (turn == replica) {
            turnUntil = Long.MIN_VALUE;
        }
    }

    @Override
    public synchronized @Nullable List<List<byte @Nullable []>> load(long expectedStamp, List<Read> reads) {
        if (expectedStamp != stamp && expectedStamp != ANY_STAMP) {
            return null;
        }
        List<List<byte @Nullable []>> all = new ArrayList<>();
        for (Read read : reads) {
            dropIfExpired(read.map());
            List<byte @Nullable []> found = new ArrayList<>();
            if (read.fields().isEmpty()) {
                found.addAll(maps.fields(read.map(), read.mostNames()));
            }
            read.fields().forEach(field -> found.add(maps.get(read.map(), field)));
            all.add(found);
        }
        return all;
    }

    @Override
    public synchronized @Nullable OutboxSize commit(Commit commit) {
        if (commit.expectedStamp() != stamp || isAnothersTurn(commit.replica())) {
            return null;
        }
        stamp = commit.newStamp();
        maps.put(HEAD, HEADER, commit.header());
        turnUntil = Long.MIN_VALUE;
        for (OutputBatch page : commit.pages()) {
            hold(page.sequence(), page.bytes(), clock.nowMicros() + commit.claimMicros());
        }
        commit.writes().forEach(this::apply);
        saveNumbers();
        return outboxSize();
    }

    @Override
    public synchronized Scanned scan(String map, String cursor, int count) {
        dropIfExpired(map);
        return maps.scan(map, cursor, count);
    }

    @Override
    public synchronized Claimed claim(long upToSequence, int maxPages, long claimMicros) {
        Map<Long, Long> pending = claims.headMap(upToSequence, true);
        List<Long> free = pending.entrySet().stream()
                .filter(claim -> claim.getValue() <= clock.nowMicros())
                .limit(maxPages)
                .map(Map.Entry::getKey)
                .toList();
        extendClaims(free, claimMicros);
        return new Claimed(
                free.stream()
                        .map(sequence -> new OutputBatch(sequence, entry(PAGES, sequence)))
                        .toList(),
                pending.size() > free.size());
    }

    @Override
    public synchronized void extendClaims(List<Long> sequences, long claimMicros) {
        sequences.forEach(sequence -> claims.replace(sequence, clock.nowMicros() + claimMicros));
    }

    @Override
    public synchronized OutboxSize settle(List<Settled> settled) {
        for (Settled page : settled) {
            if (claims.remove(page.sequence()) != null) {
                settle(page);
                saveNumbers();
            }
        }
        return outboxSize();
    }

    private void settle(Settled page) {
        outboxBytes -= entry(PAGES, page.sequence()).length;
        maps.remove(PAGES, bytesOf(page.sequence()));
        if (page.refused() != null) {
            maps.put(DEAD_LETTERS, bytesOf(nextDeadLetter++), page.refused());
            setAside += page.refusedCount();
            setAsideBytes += page.refused().length;
        }
        if (page.remainder() != null) {
            hold(page.sequence(), page.remainder(), Long.MIN_VALUE);
            if (maps.get(HEAD, PROBLEM) == null) {
                troublePage = page.sequence();
                troubleSince = clock.nowMicros();
            }
            maps.put(HEAD, PROBLEM, page.problem().getBytes(UTF_8));
        } else if (page.sequence() == troublePage) {
            maps.remove(HEAD, PROBLEM);
        }
    }

    @Override
    public synchronized List<byte[]> deadLetters(long from, int count) {
        return LongStream.range(firstDeadLetter + from, nextDeadLetter)
                .limit(count)
                .mapToObj(position -> entry(DEAD_LETTERS, position))
                .toList();
    }

    @Override
    public synchronized Store shard(int index, int count) {
        return shards.computeIfAbsent(index, unused -> new LocalStore(maps.shard(index), clock));
    }

    @Override
    public synchronized void erase() {
        maps.clear();
        restore();
    }

    private void apply(Write write) {
        String map = write.map();
        dropIfExpired(map);
        if (write instanceof Put put) {
            for (Iterator<byte[]> next = put.fieldsAndValues().iterator(); next.hasNext(); ) {
                maps.put(map, next.next(), next.next());
            }
        } else if (write instanceof Remove remove) {
            remove.fields().forEach(field -> maps.remove(map, field));
            if (expiries.containsKey(map) && isEmpty(map)) {
                drop(map);
            }
        } else if (write instanceof Expire expire && !isEmpty(map)) {
            expiries.put(map, expire.atMicros());
            maps.put(EXPIRIES, map.getBytes(UTF_8), bytesOf(expire.atMicros()));
        } else if (write instanceof Drop) {
            drop(map);
        } else if (write instanceof RemoveDeadLetters removed) {
            for (int i = 0; i < removed.entries(); i++) {
                maps.remove(DEAD_LETTERS, bytesOf(firstDeadLetter++));
            }
            setAside -= removed.outputs();
            setAsideBytes -= removed.bytes();
        }
    }

    private boolean isEmpty(String map) {
        return maps.fields(map, 1).isEmpty();
    }

    private void dropIfExpired(String map) {
        Long expiresAt = expiries.get(map);
        if (expiresAt != null && expiresAt <= clock.nowMicros()) {
            drop(map);
        }
    }

    private void drop(String map) {
        maps.drop(map);
        if (expiries.remove(map) != null) {
            maps.remove(EXPIRIES, map.getBytes(UTF_8));
        }
    }

    private void hold(long sequence, byte[] bytes, long claimedUntil) {
        maps.put(PAGES, bytesOf(sequence), bytes);
        claims.put(sequence, claimedUntil);
        outboxBytes += bytes.length;
    }

    private boolean isAnothersTurn(long replica) {
        return turn != replica && turnUntil > clock.nowMicros();
    }

    private OutboxSize outboxSize() {
        byte[] problem = maps.get(HEAD, PROBLEM);
        Trouble trouble = problem == null ? null : new Trouble(new String(problem, UTF_8), troubleSince);
        return new OutboxSize(claims.size(), outboxBytes, setAside, setAsideBytes, trouble);
    }

    private void saveNumbers() {
        ByteBuffer numbers = ByteBuffer.allocate(NUMBER_COUNT * Long.BYTES)
                .putLong(stamp)
                .putLong(outboxBytes)
                .putLong(firstDeadLetter)
                .putLong(nextDeadLetter)
                .putLong(setAside)
                .putLong(setAsideBytes)
                .putLong(troublePage)
                .putLong(troubleSince);
        maps.put(HEAD, NUMBERS, numbers.array());
    }

    private void restore() {
        byte[] stored = maps.get(HEAD, NUMBERS);
        // With no state all are zero, as NO_STATE is.
        ByteBuffer numbers = ByteBuffer.wrap(stored == null ? new byte[NUMBER_COUNT * Long.BYTES] : stored);
        stamp = numbers.getLong();
        outboxBytes = numbers.getLong();
        firstDeadLetter = numbers.getLong();
        nextDeadLetter = numbers.getLong();
        setAside = numbers.getLong();
        setAsideBytes = numbers.getLong();
        troublePage = numbers.getLong();
        troubleSince = numbers.getLong();
        claims.clear();
        maps.fields(PAGES, Read.ALL).forEach(sequence -> claims.put(numberOf(sequence), Long.MIN_VALUE));
        expiries.clear();
        for (byte[] map : maps.fields(EXPIRIES, Read.ALL)) {
            expiries.put(new String(map, UTF_8), numberOf(requireNonNull(maps.get(EXPIRIES, map))));
        }
    }

    private byte[] entry(String map, long number) {
        return requireNonNull(maps.get(map, bytesOf(number)));
    }

    private static byte[] bytesOf(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    private static long numberOf(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getLong();
    }
}
