package dev.tenon.functions.serve;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeepAliveTest {
    @ParameterizedTest
    @CsvSource({
        "http://kafka-broker-ingress.knative-eventing.svc.cluster.local/shop/default, p-join.shop.svc.cluster.local",
        "https://broker-ingress.knative-eventing.svc.corp.example/shop/default, p-join.shop.svc.corp.example",
        "http://default-broker-ingress.shop.svc.cluster.local, p-join.shop.svc.cluster.local",
        "http://localhost:9000/,"
    })
    void aPodLearnsItsNamespaceAndDomainFromItsBrokersAddress(URI broker, String host) {
        assertThat(KeepAlive.addressOf("p-join", broker).map(URI::getHost).orElse(null))
                .isEqualTo(host);
    }
}
