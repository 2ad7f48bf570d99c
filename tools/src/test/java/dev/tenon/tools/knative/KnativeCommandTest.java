package dev.tenon.tools.knative;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.tenon.sql.PipelineError;
import dev.tenon.tools.cli.Failure;
import dev.tenon.tools.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;

class KnativeCommandTest {
    private static final Path PROJECT = Path.of("..");
    private static final Path SHOP = PROJECT.resolve("examples/shop/events.yaml");
    private static final String PAYMENTS = "{cloudevents: {type: shop.payment.received}}";
    private static final String CUSTOMERS = "{cloudevents: {type: shop.customer.changed}}";

    @TempDir
    Path folder;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private List<JsonNode> resources = List.of();

    static List<Path> examples() throws IOException {
        List<Path> pipelines = new ArrayList<>();
        try (Stream<Path> files = Files.walk(PROJECT.resolve("examples"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".yaml")).toList()) {
                if (Files.readString(file).contains("\nquery:")) {
                    pipelines.add(file);
                }
            }
        }
        return pipelines;
    }

    @ParameterizedTest
    @MethodSource("examples")
    void everyExamplePassesTheChecklist(Path example) throws IOException {
        print(example, "--namespace", "shop", "--delta-claim", "lake");
        assertThat(resources)
                .isNotEmpty()
                .allMatch(
                        resource -> resource.at("/metadata/namespace").asText().equals("shop"));
    }

    @Test
    void deltaTablesNeedAClaimWhichEveryPodThatJoinsOrTicksMountsOnTheJvm() throws IOException {
        Path astray = shop(PAYMENTS, "{delta: {path: lake/payments}}");
        assertThatThrownBy(() -> print(astray, "--delta-claim", "lake")).hasMessageContaining("a path under /delta");
        Path pipeline = shop(PAYMENTS, "{delta: {path: /delta/payments}}");
        assertThatThrownBy(() -> print(pipeline)).hasMessageContaining("add --delta-claim NAME");

        print(pipeline, "--delta-claim", "lake");
        assertThat(resources)
                .filteredOn(resource -> resource.findValues("args").toString().contains("serve"))
                .hasSize(2)
                .allSatisfy(workload -> {
                    assertThat(workload.findValuesAsText("claimName")).containsExactly("lake");
                    assertThat(workload.findValuesAsText("mountPath")).contains("/delta");
                });
    }

    @Test
    void aServiceWithAClaimSaysWhichFeaturesKnativeNeedsForIt() throws IOException {
        print(shop(PAYMENTS, "{delta: {path: /delta/payments}}"), "--delta-claim", "lake");
        assertThat(List.of(out.toString(UTF_8), err.toString(UTF_8)))
                .allSatisfy(text -> assertThat(text)
                        .contains(
                                "config-features",
                                "podspec-persistent-volume-claim",
                                "podspec-persistent-volume-write"));
    }

    @ParameterizedTest
    @CsvSource({"15s, 15", "2500ms, 2", "10m, 120"})
    void theActivatorHoldsAnEventNoLongerThanTheBrokerWaits(String timeout, int seconds) throws IOException {
        print(SHOP, "--timeout", timeout);
        assertThat(find("Service", "shop-join")
                        .at("/spec/template/spec/responseStartTimeoutSeconds")
                        .intValue())
                .isEqualTo(seconds);
    }

    @Test
    void aBindingComesBeforeItsSubject() throws IOException {
        print(shop(PAYMENTS, "{kafka: {bootstrap: 'k:9092', topic: payments}}"));
        assertThat(names("SinkBinding")).contains("shop-join", "shop-reader").allSatisfy(name -> {
            JsonNode binding = find("SinkBinding", name);
            JsonNode subject = find(binding.at("/spec/subject/kind").asText(), name);
            assertThat(resources.indexOf(binding)).isLessThan(resources.indexOf(subject));
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--sink=ksvc:shop-join",
                "--sink=ksvc:shop-dead-letters",
                "--sink=http://shop-join.shop.svc.cluster.local/",
                "--dead-letter=http://shop-join:80",
                "--dead-letter=ksvc:shop-join"
            })
    void aSinkThatIsThePipelinesOwnServiceIsRefused(String option) throws IOException {
        assertThatThrownBy(() -> print(SHOP, "-n", "shop", option)).hasMessageContaining("of this pipeline's own");
        print(SHOP, "-n", "shop", option.replaceAll("=.*", "=http://shop-join.staging.svc/"));
    }

    @Test
    void withOidcEachServiceAdmitsTheAccountsOfJustThoseWhoSendToIt() throws IOException {
        assertThatThrownBy(() -> print(SHOP, "--oidc")).hasMessageContaining("add --namespace");
        print(SHOP, "--oidc", "-n", "sales");
        assertThat(out.toString(UTF_8)).contains("authentication-oidc: enabled");
        assertThat(names("Service")).allSatisfy(service -> {
            List<String> subjects = new ArrayList<>();
            for (JsonNode sender : resources) {
                for (JsonNode destination : sender.findParents("ref")) {
                    if (destination.at("/ref/name").asText().equals(service)) {
                        assertThat(arguments(service))
                                .contains("--oidc-audience "
                                        + destination.get("audience").asText() + " ");
                        subjects.add("system:serviceaccount:sales:" + Checklist.name(sender) + "-oidc-"
                                + (sender.get("kind").asText().equals("Trigger")
                                        ? "eventing.knative.dev-trigger"
                                        : "sources.knative.dev-pingsource"));
                    }
                }
            }
            assertThat(arguments(service).split(" "))
                    .filteredOn(word -> word.startsWith("system:"))
                    .isNotEmpty()
                    .hasSameElementsAs(subjects);
            assertThat(find("Service", service).findValues("projected").toString())
                    .contains("serviceAccountToken", "kube-root-ca.crt");
        });
    }

    @Test
    void anAccountWhoseNameWouldBeTooLongIsHashedAsKnativeDoes() throws IOException {
        print(shop("name: shop", "name: orders-and-their-payment"), "--oidc", "-n", "sales");
        assertThat(out.toString(UTF_8))
                .contains(
                        "system:serviceaccount:sales:orders-and-their-payment-tick70168ff6c18ed7e4636d150ec2086a21-o\"");
    }

    @Test
    void aSinkWithAnAudienceOfItsOwnKeepsIt() throws IOException {
        print(SHOP, "--oidc", "-n", "sales", "--dead-letter", "kafkasink:dead");
        assertThat(resources.stream().flatMap(resource -> resource.findParents("audience").stream()))
                .isNotEmpty()
                .allMatch(destination -> destination.at("/ref/kind").asText().equals("Service"));
    }

    @Test
    void underAnotherSinkThePodsStillReachTheBroker() throws IOException {
        print(SHOP, "--sink", "ksvc:audit", "-n", "sales", "--sink-timeout", "2m");
        assertThat(find("Service", "shop-join").findValuesAsText("value")).contains("2m", "sales/default");
        assertThat(find("Service", "shop-join").findValuesAsText("audience"))
                .containsExactly("eventing.knative.dev/broker/sales/default");

        print(SHOP, "--sink", "ksvc:audit");
        assertThat(find("Service", "shop-join").toString()).contains("TENON_BROKER", "metadata.namespace");
    }

    @Test
    void theShopsManifestsAreCurrent() throws IOException {
        print(SHOP);
        assertThat(PROJECT.resolve("knative/shop.yaml"))
                .as("run make manifests")
                .content(UTF_8)
                .isEqualTo(out.toString(UTF_8));
        assertThat(err.size()).isZero();
    }

    @Test
    void theRedisKeepsWhatItAcknowledges() throws IOException {
        List<Object> documents = new ArrayList<>();
        new Yaml()
                .loadAll(Files.readString(PROJECT.resolve("knative/redis.yaml")))
                .forEach(documents::add);
        JsonNode redis = new ObjectMapper().valueToTree(documents.get(1));
        assertThat(redis.findValue("args"))
                .extracting(JsonNode::textValue)
                .containsSequence("--appendonly", "yes", "--appendfsync", "always")
                .containsSequence("--maxmemory-policy", "noeviction")
                .containsSequence("--dir", redis.findValue("mountPath").asText());
        assertThat(redis.at("/spec/volumeClaimTemplates/0/metadata/name"))
                .isEqualTo(redis.findValue("volumeMounts").at("/0/name"));
    }

    @Test
    void aPipelineOfEventsHasNothingThatStaysUp() throws IOException {
        print(SHOP);
        assertThat(names("Deployment")).isEmpty();
        assertThat(names("Service"))
                .containsExactly("shop-join", "shop-dead-letters")
                .allMatch(name -> find("Service", name)
                        .findValue("autoscaling.knative.dev/min-scale")
                        .asText()
                        .equals("0"));
        assertThat(find("PingSource", "shop-tick").at("/spec/schedule").asText())
                .isEqualTo("0 0 * * *");
        assertThat(find("PingSource", "shop-tick").at("/spec/sink/ref/name").asText())
                .isEqualTo("shop-join");
        assertThat(arguments("shop-join")).contains("--coordinate", "--sleeps-for 1d");
    }

    @ParameterizedTest
    @CsvSource({"2m, PT1M", "8m, PT4M", "32m, PT16M", "128m, PT1H4M"})
    void anAlarmsTriggerFailsTwiceWithNoPodAndThenWakesTheJoin(String delay, String backoff) throws IOException {
        print(SHOP);
        JsonNode spec = find("Trigger", "shop-alarm-" + delay).get("spec");
        assertThat(spec.at("/filter/attributes"))
                .extracting(JsonNode::asText)
                .containsExactly("dev.tenon.alarm", "/tenon/shop/alarms", delay);
        assertThat(spec.get("subscriber").has("ref")).isFalse();
        assertThat(spec.at("/delivery/retry").asInt()).isOne();
        assertThat(spec.at("/delivery/backoffDelay").asText()).isEqualTo(backoff);
        assertThat(spec.at("/delivery/deadLetterSink/ref/name").asText()).isEqualTo("shop-join");
    }

    @Test
    void aJoinThatAlwaysHasAPodNeedsNothingToWakeIt() throws IOException {
        print(SHOP, "--min-scale", "1");
        assertThat(names("PingSource")).isEmpty();
        assertThat(names("Trigger")).isEqualTo(feedTriggers());
        assertThat(arguments("shop-join")).contains("--coordinate").doesNotContain("--sleeps-for");
    }

    @Test
    void withNoPostedFeedOneOfTheDeploymentsTicks() throws IOException {
        String orders = "{cloudevents: {type: shop.order.placed}}";
        String database = "{postgres: {url: '${DB}', table: public.t}}";
        print(shop(orders, database, PAYMENTS, "{kafka: {bootstrap: 'k:9092', topic: p}}", CUSTOMERS, database));
        assertThat(names("Service")).isEmpty();
        assertThat(names("PingSource")).isEmpty();
        assertThat(arguments("shop-reader")).contains("--coordinate");
        assertThat(arguments("shop-cdc")).doesNotContain("--coordinate");

        print(shop(orders, database, PAYMENTS, database, CUSTOMERS, database));
        assertThat(arguments("shop-cdc")).contains("--coordinate");
    }

    @Test
    void oneOrderedTriggerBringsEveryFeedAndThePipelinesOwnMarks() throws IOException {
        print(shop(PAYMENTS, "{cloudevents: {type: shop.order.placed}}"));
        assertThat(feedTriggers()).containsExactly("shop-feeds");
        assertThat(order("shop-feeds")).isEqualTo("ordered");
        assertThat(find("Trigger", "shop-feeds").at("/spec/filters")).hasToString("""
                [{"any":[{"exact":{"type":"shop.order.placed"}},{"exact":{"type":"shop.customer.changed"}},\
                {"all":[{"exact":{"type":"dev.tenon.mark"}},{"exact":{"source":"/tenon/shop/marks"}}]}]}]""");
        assertThat(arguments("shop-join")).contains("--marks");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--unordered", "--retries=0"})
    void withoutMarksEachFeedHasATriggerAndOnlyATablesIsOrdered(String option) throws IOException {
        print(SHOP, option);
        assertThat(feedTriggers()).extracting(this::order).containsExactly("unordered", "unordered", "ordered");
        assertThat(arguments("shop-join")).contains("--redelivery-window").doesNotContain("--marks");
    }

    @ParameterizedTest
    @CsvSource({
        "10, 200ms, 100ms, 6m51s, 15m",
        "9, 200ms, 15s, 5m55s, 15m",
        "0, 1s, 30s, 30s, 15m",
        "10, 300ms, 1m, 21m14s, 42m28s"
    })
    void theWindowCoversTheKafkaBrokersWaitsAndEveryAttempt(
            String retries, String backoff, String timeout, String window, String ids) throws IOException {
        print(SHOP, "--retries", retries, "--backoff", backoff, "--timeout", timeout);
        assertThat(arguments("shop-join")).contains("--redelivery-window " + window + " --deduplicate " + ids + " ");
    }

    @ParameterizedTest
    @CsvSource({"1s, */1 * * * * *", "30s, */30 * * * * *", "60s, */1 * * * *", "1h, 0 */1 * * *", "1d, 0 0 * * *"})
    void aPeriodBecomesASchedule(String period, String schedule) throws IOException {
        print(SHOP, "--tick-period", period);
        assertThat(find("PingSource", "shop-tick").at("/spec/schedule").asText())
                .isEqualTo(schedule);
    }

    @Test
    void aChangeOfThePipelineOrOfItsFileMakesARevision() throws IOException {
        Set<JsonNode> templates = new HashSet<>();
        for (String change : List.of("5s,gold", "5s,gold", "6s,gold", "6s,silver")) {
            Files.writeString(folder.resolve("c.csv"), "id,tier\n1" + change.substring(2));
            print(shop(CUSTOMERS, "{file: c.csv}", "5s", change.substring(0, 2)));
            templates.add(find("Service", "shop-join").at("/spec/template"));
        }
        assertThat(templates).hasSize(3);
    }

    @Test
    void aFileKeepsItsBytesAndItsPlaceBesideThePipeline() throws IOException {
        byte[] latin = "id,tier\r\n1,doré\r\n".getBytes(StandardCharsets.ISO_8859_1);
        Files.write(folder.resolve("$(HOME) c.csv"), latin);
        Path inner = Files.createDirectory(folder.resolve("inner")).resolve("p.yaml");
        print(Files.move(shop(CUSTOMERS, "{file: '../$(HOME) c.csv'}"), inner));
        assertThat(resources.get(0).at("/binaryData/file-1").asText())
                .isEqualTo(Base64.getEncoder().encodeToString(latin));
        assertThat(find("Service", "shop-join").findValue("items").findValuesAsText("path"))
                .containsExactly("$(HOME) c.csv", "_/pipeline.yaml");
        assertThat(arguments("shop-join")).startsWith("serve /etc/tenon/_/pipeline.yaml ");
        assertThat(names("Deployment")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "large.csv, too large for the ConfigMap",
        "none.csv, no such file",
        "/data/c.csv, direct path",
        "'\"-\"', standard input",
        "'\"${FILE:c.csv}\"', holds a variable"
    })
    void aFileThatCannotGoAlongIsRefused(String path, String cause) throws IOException {
        Files.write(folder.resolve("large.csv"), new byte[200_000]);
        assertThatThrownBy(() -> print(shop(CUSTOMERS, "{file: " + path + "}")))
                .hasMessageContaining(cause)
                .hasMessageContaining("customers");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"y", "no", "0o14", "1e3", "~", "a: b # c", "$(HOME)", "x\n---\nkind: Secret", "'\"\\", "🌎 é"})
    void textFromThePipelineStaysText(String text) throws IOException {
        Path file = shop(
                PAYMENTS,
                "{cloudevents: {type: t, source: /s, subject: " + new ObjectMapper().writeValueAsString(text) + "}}");
        print(file);
        assertThat(find("Trigger", "shop-feeds").findValue("subject").textValue())
                .isEqualTo(text);
        print(file, "--unordered");
        assertThat(find("Trigger", "shop-payments").at("/spec/filter/attributes"))
                .extracting(JsonNode::textValue)
                .containsExactly("t", "/s", text);
        assertThat(out.toString(UTF_8)).containsPattern("\n {6}subject: [\"|]").doesNotContain("\nkind: Secret");
        assertThat(resources.get(0).at("/data/pipeline.yaml").asText()).isEqualTo(Files.readString(file));
    }

    @Test
    void longAndOddNamesFitAndStayApart() throws IOException {
        List<String> all = new ArrayList<>();
        for (String name : List.of("a".repeat(70) + "1", "a".repeat(70) + "2", "a".repeat(48) + "-".repeat(9), "a-")) {
            print(shop("name: shop", "name: " + name, "payments", "Pay_ments", "orders", "pay_ments_"), "--unordered");
            all.addAll(names("Service"));
            all.addAll(names("Trigger"));
        }
        assertThat(all).hasSize(36).doesNotHaveDuplicates();
        assertThat(new ResourceNames("a").ofFeed("b-c")).isNotEqualTo(new ResourceNames("a-b").ofFeed("c"));
    }

    @Test
    void aSourceThatSharesATablesEventsIsOrderedToo() throws IOException {
        print(shop(PAYMENTS, "{cloudevents: {type: shop.customer.changed, subject: s}}"), "--unordered");
        assertThat(feedTriggers()).extracting(this::order).containsExactly("unordered", "ordered", "ordered");
    }

    @Test
    void variablesComeFromTheSecretAndNeverFromTheEnvironment() throws IOException {
        print(
                shop(
                        "watermark: 5s",
                        "watermark: ${HIDDEN}",
                        "idle: 3s",
                        "idle: ${IDLE:${QUIET:5m}}",
                        "c.tier",
                        "c.tier, '$${TEXT}' AS t"),
                "--secret",
                "settings",
                "--redis-secret",
                "store");
        assertThat(out.toString(UTF_8)).doesNotContain("77 seconds");
        assertThat(find("Service", "shop-join").findValues("secretKeyRef"))
                .extracting(key -> key.toString().replace("\"", ""))
                .containsExactly(
                        "{name:store,key:url}",
                        "{name:settings,key:TENON_READ_TOKEN,optional:true}",
                        "{name:settings,key:HIDDEN}",
                        "{name:settings,key:IDLE,optional:true}",
                        "{name:settings,key:QUIET,optional:true}");
        assertThat(err.size()).isZero();
    }

    @Test
    void aValueThatOnlyTheClusterKnowsLeavesThePipelineUnchecked() throws IOException {
        print(shop("c.tier", "c.${COLUMN}"));
        assertThat(err.toString(UTF_8)).contains("not checked, since query depends on a variable");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            c.tier              | c.tear              | tear
            shop.order.placed   | "${TYPE:a}"         | it decides the Trigger's filter
            watermark: 5s       | watermark: ${PORT}  | another meaning in a pod
            watermark: 5s       | watermark: ${a.b}   | as in ${A_B}
            shop.order.settled  | shop.order.placed   | own
            {cloudevents: {type: shop.order.settled}} | {file: out.jsonl} | read-only
            """)
    void aPipelineThatCannotRunThereIsRefused(String old, String written, String message) {
        assertThatThrownBy(() -> print(shop(old, written)))
                .isInstanceOfAny(Failure.class, PipelineError.class)
                .hasMessageContaining(message);
        assertThat(out.size()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{postgres: {url: 'postgresql://shop:hunter2@db/shop', table: c}}",
                "{postgres: {url: 'postgresql://shop:12/hunter2@db/shop', table: c}}",
                "{postgres: {url: 'postgresql://${USER}:hunter2@${HOST:db}/shop', table: c}}",
                "{mysql: {url: 'jdbc:mysql://db/shop?user=shop&password=hunter2', table: c}}",
                "{kafka: {bootstrap: k, topic: c, options: {ssl.key.password: hunter2}}}",
                "{kafka: {bootstrap: k, topic: c, options: {sasl.jaas.config: 'M required password=\"hunter2\";'}}}"
            })
    void aPasswordInTheFileIsRefusedAndNotRepeated(String from) {
        assertThatThrownBy(() -> print(shop(CUSTOMERS, from)))
                .hasMessageContaining("holds a password")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"archive", "late", "rejected"})
    void soIsOneInASideSink(String side) {
        String sink = side + ": {kafka: {bootstrap: 'k:9092', topic: s, options: {ssl.key.password: hunter2}}}";
        assertThatThrownBy(() -> print(shop("\nquery:", "\n" + sink + "\nquery:")))
                .hasMessageContaining("holds a password")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--namespace=Shop",
                "--broker=a b",
                "--redis-secret=",
                "--min-scale=5",
                "--max-scale=-1",
                "--readers=0",
                "--memory=1MB",
                "--tick-period=90s",
                "--tick-period=7m",
                "--tick-period=0s",
                "--tick-period=2d",
                "--retries=-1",
                "--backoff=50ms",
                "--timeout=0s",
                "--sink=results",
                "--sink=http://me:hunter2@host/",
                "--dead-letter=broker:default"
            })
    void aWrongOptionIsNamed(String option) {
        assertThatThrownBy(() -> print(SHOP, option))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(option.substring(0, option.indexOf('=')));
    }

    @Test
    void kafkaAndDatabasesGetWorkloadsThatStayUp() throws IOException {
        String kafka = "{kafka: {bootstrap: '${KAFKA}', topic: payments, options: {ssl.key.password: '${KEY}'}}}";
        print(shop(PAYMENTS, kafka), "--readers", "3");
        assertThat(names("Deployment")).containsExactly("shop-reader");
        assertThat(find("Deployment", "shop-reader").at("/spec/replicas").asInt())
                .isEqualTo(3);
        assertThat(find("Trigger", "shop-feeds").findValuesAsText("type"))
                .containsExactly("shop.order.placed", "shop.customer.changed", "dev.tenon.mark");
        assertThat(arguments("shop-reader")).doesNotContain("--coordinate");
        assertThat(arguments("shop-join")).contains("--coordinate");
        assertThat(find("Service", "shop-join")
                        .findValue("autoscaling.knative.dev/min-scale")
                        .asText())
                .isEqualTo("1");

        print(shop(CUSTOMERS, "{mysql: {url: 'mysql://shop:${PASSWORD}@db/shop', table: c}}"));
        assertThat(names("Deployment")).containsExactly("shop-cdc");
        assertThat(arguments("shop-cdc")).contains("--role cdc");
        assertThat(err.size()).isZero();
    }

    @Test
    void columnsThatAreLeftToADatabaseNeedNoConnection() throws IOException {
        print(shop(
                CUSTOMERS,
                "{postgres: {url: '${DB}', table: public.c}}",
                "    columns: {id: long, tier: string}\n",
                ""));
        assertThat(names("Deployment")).containsExactly("shop-cdc");
        assertThat(err.toString(UTF_8)).contains("not checked", "tenon check");
    }

    @Test
    void aDefaultThatHoldsAPasswordIsLeftOut() throws IOException {
        print(shop(CUSTOMERS, "{postgres: {url: '${DB:postgresql://shop:hunter2@localhost/shop}', table: c}}"));
        assertThat(out.toString(UTF_8))
                .contains("url: '${DB}'")
                .doesNotContain("hunter2")
                .doesNotContainPattern("key: DB\\s+optional");
        assertThat(err.toString(UTF_8)).contains("DB must be set").doesNotContain("hunter2");
    }

    @Test
    void aDeadLetterSinkOfTheUsersReplacesTheService() throws IOException {
        print(SHOP, "--dead-letter", "kafkasink:dead", "--sink", "https://results.example/in", "--broker", "events");
        assertThat(names("Service")).containsExactly("shop-join");
        assertThat(find("Trigger", "shop-feeds")
                        .at("/spec/delivery/deadLetterSink/ref/kind")
                        .asText())
                .isEqualTo("KafkaSink");
        assertThat(find("Trigger", "shop-feeds").at("/spec/broker").asText()).isEqualTo("events");
        assertThat(find("SinkBinding", "shop-join").at("/spec/sink/uri").asText())
                .isEqualTo("https://results.example/in");
    }

    /** The shop's pipeline, with each text replaced by the one after it. */
    private Path shop(String... replacements) throws IOException {
        String text = Files.readString(SHOP);
        for (int at = 0; at < replacements.length; at += 2) {
            assertThat(text).contains(replacements[at]);
            text = text.replace(replacements[at], replacements[at + 1]);
        }
        return Files.writeString(folder.resolve("p.yaml"), text);
    }

    /** Whatever is printed must pass the checklist. */
    private void print(Path pipeline, String... options) throws IOException {
        KnativeCommand command = new KnativeCommand();
        new CommandLine(command)
                .parseArgs(Stream.concat(
                                Stream.of(pipeline.toString(), "--image", "dev.local/tenon:dev"), Stream.of(options))
                        .toArray(String[]::new));
        out.reset();
        command.run(new Terminal(out, new PrintStream(err, true, UTF_8), Map.of("HIDDEN", "77 seconds"), false));
        resources = new ArrayList<>();
        new Yaml()
                .loadAll(out.toString(UTF_8))
                .forEach(document -> resources.add(new ObjectMapper().valueToTree(document)));
        Checklist.check(resources);
    }

    private List<String> names(String kind) {
        return resources.stream()
                .filter(resource -> resource.get("kind").asText().equals(kind))
                .map(Checklist::name)
                .toList();
    }

    private JsonNode find(String kind, String name) {
        return resources.stream()
                .filter(resource -> resource.get("kind").asText().equals(kind)
                        && Checklist.name(resource).equals(name))
                .findFirst()
                .orElseThrow();
    }

    private List<String> feedTriggers() {
        return names("Trigger").stream()
                .filter(name -> !name.contains("-alarm-"))
                .toList();
    }

    private String order(String trigger) {
        return find("Trigger", trigger)
                .findValue("kafka.eventing.knative.dev/delivery.order")
                .asText();
    }

    private String arguments(String workload) {
        JsonNode words = find(names("Service").contains(workload) ? "Service" : "Deployment", workload)
                .findValue("args");
        return words.valueStream().map(JsonNode::asText).collect(Collectors.joining(" "));
    }
}
