package dev.tenon.engine.measure;

import dev.tenon.state.header.Header;

/** What some work took: CPU, commands sent to the store, and the bytes that they carried each way. */
public record Cost(long cpuMicros, long commands, long bytesSent, long bytesReceived) {
    static final Cost NONE = new Cost(0, 0, 0, 0);

    public Cost perMillion(long events) {
        double factor = 1e6 / events;
        return new Cost(
                Math.round(cpuMicros * factor),
                Math.round(commands * factor),
                Math.round(bytesSent * factor),
                Math.round(bytesReceived * factor));
    }

    Cost plus(Cost other) {
        return new Cost(
                cpuMicros + other.cpuMicros,
                commands + other.commands,
                bytesSent + other.bytesSent,
                bytesReceived + other.bytesReceived);
    }

    static Cost storedIn(Header header, String account) {
        return new Cost(
                header.number(account + "u"),
                header.number(account + "c"),
                header.number(account + "s"),
                header.number(account + "r"));
    }

    void addTo(Header header, String account) {
        header.count(account + "u", cpuMicros);
        header.count(account + "c", commands);
        header.count(account + "s", bytesSent);
        header.count(account + "r", bytesReceived);
    }
}
