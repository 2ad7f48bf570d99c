package dev.tenon.functions.serve;

import dev.tenon.engine.Refusal;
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
        try {
            service.ready().stores().check();
            return HealthCheckResponse.up("state");
        } catch (Refusal refusal) {
            return HealthCheckResponse.down("state");
        }
    }
}
