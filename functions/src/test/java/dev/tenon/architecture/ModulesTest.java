package dev.tenon.architecture;

import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.AndFullName.Predicates.fullNameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.InstantSource;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each module may import. A module's code lives in the package dev.tenon.MODULE. */
class ModulesTest {
    private static final JavaClasses TENON = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("/testkit/"))
            .importPackages("dev.tenon");

    @Test
    void everyClassBelongsToAModule() {
        classes()
                .should()
                .resideInAnyPackage(packagesOf("join sql engine formats state cdc connectors delta functions", ""))
                .check(TENON);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            join       | ''                  | ''
            sql        | join                | org.yaml.snakeyaml
            engine     | join                | com.fasterxml.jackson
            formats    | join engine         | com.fasterxml.jackson de.siegmar.fastcsv org.apache.avro
            state      | join engine         | io.vertx io.quarkus.redis org.h2.mvstore
            cdc        | join engine formats | com.fasterxml.jackson io.debezium org.apache.kafka org.postgresql com.github.shyiko
            delta      | join engine formats | com.fasterxml.jackson io.delta.kernel
            connectors | join engine formats | com.fasterxml.jackson de.siegmar.fastcsv org.apache.kafka org.apache.avro io.smallrye io.vertx
            """)
    void aModuleImportsOnlyTheseModulesAndLibraries(String module, String modules, String libraries) {
        classes()
                .that()
                .resideInAnyPackage(packagesOf(module, ""))
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(packagesOf(module + " " + modules, "java javax org.jspecify " + libraries))
                .check(TENON);
    }

    /** Besides the list of connectors, two classes name one: its own command, and the training of the class archive. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        connectors.kafka  | Connectors Training
        connectors.rate   | Connectors
        connectors.socket | Connectors
        cdc               | Connectors
        delta             | Connectors CompactCommand
        """)
    void aConnectorsTypesStayInItsPackage(String connector, String users) {
        String own = "dev.tenon." + connector + "..";
        noClasses()
                .that()
                .resideOutsideOfPackage(own)
                .and()
                .haveNameNotMatching(".*\\.(" + users.replace(' ', '|') + ")")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(own)
                .check(TENON);
    }

    @Test
    void joinUsesNoInputOutputThreadOrRandomness() {
        noClasses()
                .that()
                .resideInAPackage("dev.tenon.core..")
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "java.io..",
                                "java.net..",
                                "java.nio.file..",
                                "java.nio.channels..",
                                "java.sql..",
                                "java.util.logging..",
                                "java.util.concurrent.locks",
                                "java.util.random")
                        .or(assignableTo(Executor.class).or(assignableTo(Future.class)))
                        .or(belongToAnyOf(
                                Thread.class,
                                Timer.class,
                                Executors.class,
                                Runtime.class,
                                ProcessBuilder.class,
                                Random.class,
                                SplittableRandom.class,
                                SecureRandom.class,
                                Clock.class,
                                InstantSource.class)))
                .check(TENON);
    }

    @Test
    void joinReadsNoClockAndNothingElseOfItsSurroundings() {
        String surroundings = String.join(
                "|",
                "java\\.lang\\.System\\.(?!arraycopy).*",
                "java\\.time\\..*\\.(now|systemDefault)\\(.*",
                "java\\.util\\..*\\.(getDefault|shuffle|randomUUID|parallel|parallelStream)\\(.*",
                "java\\.lang\\.(Strict)?Math\\.random\\(.*");
        noClasses()
                .that()
                .resideInAPackage("dev.tenon.core..")
                .should()
                .accessTargetWhere(target(fullNameMatching(surroundings)))
                .check(TENON);
    }

    private static String[] packagesOf(String modules, String libraries) {
        return Stream.concat(words(modules).map(module -> "dev.tenon." + module), words(libraries))
                .map(name -> name + "..")
                .toArray(String[]::new);
    }

    private static Stream<String> words(String text) {
        return Pattern.compile(" +").splitAsStream(text).filter(word -> !word.isEmpty());
    }
}
