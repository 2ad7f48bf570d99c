package dev.tenon.functions.serve;

import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** Ready means that every pipeline is open and the state is in reach. Anyone may ask, so the reply gives no detail. */
@Readiness
@Singleton
final class StateCheck implements HealthCheck {
    private final Service service;

    StateCheck(Service service) {
        this.service = service;
    }

    @Override
    public HealthCheckResponse call() {
        return service.requests().isReady() ? HealthCheckResponse.up("state") : HealthCheckResponse.down("state");
    }
}
