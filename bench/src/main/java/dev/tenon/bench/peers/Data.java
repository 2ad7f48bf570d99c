package dev.tenon.bench.peers;

import java.util.List;
import java.util.stream.Stream;

/** A workload's input and the results that it must give, both worked out from the rows' numbers. */
interface Data {
    List<Topic> topics();

    Stream<Fingerprint> results();
}
