package dev.tenon.bench;

/** What one run took. CPU is user and system time together, start-up included. */
record Cost(double tenonCpuSeconds, double redisCpuSeconds, double wallSeconds) {
    double cpuSeconds() {
        return tenonCpuSeconds + redisCpuSeconds;
    }

    Cost plus(Cost other) {
        return new Cost(
                tenonCpuSeconds + other.tenonCpuSeconds,
                redisCpuSeconds + other.redisCpuSeconds,
                wallSeconds + other.wallSeconds);
    }

    Cost minus(Cost other) {
        return plus(new Cost(-other.tenonCpuSeconds, -other.redisCpuSeconds, -other.wallSeconds));
    }
}
