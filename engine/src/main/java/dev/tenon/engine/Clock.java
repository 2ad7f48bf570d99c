package dev.tenon.engine;

import java.util.concurrent.locks.LockSupport;

/** The port to wall-clock time. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        @Override
        public long nowMicros() {
            return System.currentTimeMillis() * 1000;
        }

        @Override
        public void sleep(long micros) {
            LockSupport.parkNanos(micros * 1000);
        }
    };

    long nowMicros();

    void sleep(long micros);
}
