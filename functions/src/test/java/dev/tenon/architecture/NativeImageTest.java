package dev.tenon.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a native image must be told. Each of these faults would show only when the executable runs. */
class NativeImageTest {
    private static final JavaClasses APPLICATION = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("dev.tenon.functions", "dev.tenon.tools");
    private static final String BEAN = "jakarta\\.(inject|enterprise)\\..*|.*\\.QuarkusMain";
    private static final Pattern SURROUNDINGS = Pattern.compile(
            "java\\.lang\\.(System|Runtime|Process|Thread).*|java\\.(io|net|nio\\.file)\\..*|.*(Random|Executors|\\.now\\(|randomUUID).*");

    @Test
    void whatPicocliReadsIsOpenToReflection() {
        List<JavaClass> read = APPLICATION.stream()
                .filter(type -> Stream.concat(
                                type.getAnnotations().stream(),
                                type.getMembers().stream().flatMap(member -> member.getAnnotations().stream()))
                        .anyMatch(annotation ->
                                annotation.getRawType().getPackageName().equals("picocli")))
                .toList();

        assertThat(read).isNotEmpty().allMatch(type -> type.isAnnotatedWith(RegisterForReflection.class));
    }

    /** A class that joins these needs a build step in native/, and a test that {@code make native-test} runs. */
    @Test
    void onlyTheseClassesReachOthersByName() throws IOException {
        Pattern byName = Pattern.compile(
                "java\\.lang\\.reflect\\.|ServiceLoader\\.|Class\\.forName"
                        + "|\\.(treeToValue|valueToTree|convertValue|mapTo|mapFrom)\\(|TypeReference<|\\.readValue\\(.*\\.class");
        PathMatcher product = FileSystems.getDefault()
                .getPathMatcher(
                        "glob:../{core,sql,state,engine,formats,cdc,connectors,delta,tools,functions}/src/main/**.java");
        List<String> found = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of(".."))) {
            for (Path file : files.filter(product::matches).toList()) {
                if (byName.matcher(Files.readString(file)).find()) {
                    found.add(file.getFileName().toString().replace(".java", ""));
                }
            }
        }

        assertThat(found)
                .containsExactlyInAnyOrder("CaptureCheckpoint", "DebeziumInternals", "PostgresTask", "SqlConnection");
    }

    @Test
    void classesThatTheBuildInitialisesReadNothingOfTheirSurroundings() {
        List<String> used = APPLICATION.stream()
                .filter(type -> type.getPackageName().startsWith("dev.tenon.functions.serve"))
                .flatMap(type -> type.getStaticInitializer().stream())
                .flatMap(initialiser -> initialiser.getAccessesFromSelf().stream())
                .map(access -> access.getTarget().getFullName())
                .toList();

        assertThat(used).isNotEmpty().noneMatch(SURROUNDINGS.asMatchPredicate());
        assertThat(used)
                .as("classes that are initialised only when the executable starts")
                .filteredOn(name -> name.startsWith("dev.tenon."))
                .allMatch(name -> name.startsWith("dev.tenon.core.") || name.startsWith("dev.tenon.functions.serve."));
    }

    /** Quarkus makes an object of the class NAME_Bean for each during the build, and the image holds it. */
    @Test
    void everyBeanIsInitialisedByTheBuild() throws IOException {
        String option = "--initialize-at-build-time=";
        List<String> initialised = Stream.of(
                        setting("quarkus.native.additional-build-args").split(",", -1))
                .filter(argument -> argument.startsWith(option))
                .map(argument -> argument.substring(option.length()))
                .toList();

        assertThat(APPLICATION.stream()
                        .filter(type -> type.getAnnotations().stream()
                                .anyMatch(annotation ->
                                        annotation.getRawType().getName().matches(BEAN))))
                .isNotEmpty()
                .allMatch(type ->
                        initialised.contains(type.getPackageName()) || initialised.contains(type.getName() + "_Bean"));
    }

    @Test
    void everyResourceIsIncluded() throws IOException {
        PathMatcher included = FileSystems.getDefault()
                .getPathMatcher("glob:../*/src/main/*/{" + setting("quarkus.native.resources.includes") + "}");
        PathMatcher resources =
                FileSystems.getDefault().getPathMatcher("glob:../*/src/main/{resources,filtered}/dev/**");

        try (Stream<Path> files = Files.walk(Path.of(".."))) {
            assertThat(files.filter(resources::matches).filter(Files::isRegularFile))
                    .isNotEmpty()
                    .allMatch(included::matches);
        }
    }

    private static String setting(String name) throws IOException {
        Properties settings = new Properties();
        try (Reader text = Files.newBufferedReader(Path.of("src/main/resources/application.properties"))) {
            settings.load(text);
        }
        return settings.getProperty(name);
    }
}
