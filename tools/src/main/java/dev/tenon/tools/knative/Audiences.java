package dev.tenon.tools.knative;

import static dev.tenon.tools.knative.YamlMapping.at;

import dev.tenon.core.value.MessageDigests;
import dev.tenon.tools.wiring.MountedFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Adds OIDC to the manifests. Knative then sends a token with each event, and each Service accepts only the tokens of
 * the resources that deliver to it.
 */
record Audiences(String namespace, Map<String, Set<String>> subjectsByService) {
    private static final int LONGEST_NAME = 63;
    private static final int LONGEST_BEFORE_HASH = 31;

    static void addTo(List<YamlMapping> resources, String namespace) {
        Audiences audiences = new Audiences(namespace, new HashMap<>());
        for (YamlMapping resource : resources) {
            if (List.of("Trigger", "PingSource").contains(resource.text("kind"))) {
                YamlMapping spec = resource.child("spec");
                List.of(spec.child("subscriber"), spec.child("delivery").child("deadLetterSink"), spec.child("sink"))
                        .forEach(destination -> audiences.address(destination, resource));
            }
        }
        resources.stream()
                .filter(resource -> resource.text("kind").equals("Service"))
                .forEach(audiences::close);
    }

    /** Gives a Service an audience. A Broker or a KafkaSink has its own, which one given here would replace. */
    private void address(YamlMapping destination, YamlMapping sender) {
        if (destination.child("ref").text("kind").equals("Service")) {
            String service = destination.child("ref").text("name");
            destination.and("audience", audience(service));
            subjectsByService
                    .computeIfAbsent(service, unused -> new TreeSet<>())
                    .add("system:serviceaccount:" + namespace + ":" + serviceAccount(sender));
        }
    }

    private void close(YamlMapping service) {
        String name = service.child("metadata").text("name");
        List<String> arguments = new ArrayList<>(List.of("--oidc-audience", audience(name)));
        subjectsByService
                .getOrDefault(name, Set.of())
                .forEach(subject -> arguments.addAll(List.of("--oidc-subject", subject)));
        // The pod needs a token, because the API server gives its keys to any service account but not anonymously.
        List<YamlMapping> sources =
                List.of(at("serviceAccountToken.path", "token"), at("configMap.name", "kube-root-ca.crt"));
        YamlMapping pod = service.child("spec").child("template").child("spec");
        pod.first("containers").append("args", arguments);
        Pods.mount(pod, "api-server", MountedFiles.SERVICE_ACCOUNT, true, at("projected.sources", sources));
    }

    private String audience(String service) {
        return "serving.knative.dev/service/" + namespace + "/" + service;
    }

    /** Returns the service account that Knative makes for a resource, with a long name shortened by MD5. */
    private static String serviceAccount(YamlMapping resource) {
        String name = resource.child("metadata").text("name");
        String suffix = "-oidc-" + resource.text("apiVersion").replaceAll("/.*", "") + "-" + resource.text("kind");
        String account = name + suffix;
        if (account.length() > LONGEST_NAME) {
            account = (name.substring(0, Math.min(name.length(), LONGEST_BEFORE_HASH))
                            + MessageDigests.hex("MD5", account)
                            + suffix)
                    .substring(0, LONGEST_NAME)
                    .replaceAll("-$", "");
        }
        return account.toLowerCase(Locale.ROOT);
    }
}
