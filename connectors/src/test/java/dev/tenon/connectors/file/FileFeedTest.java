package dev.tenon.connectors.file;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.tenon.core.spec.Column;
import dev.tenon.core.spec.Schema;
import dev.tenon.core.spec.Source;
import dev.tenon.core.spec.TextFormat;
import dev.tenon.core.value.Type;
import dev.tenon.engine.Input;
import dev.tenon.engine.connector.Sample;
import dev.tenon.engine.decode.RecordLimits;
import dev.tenon.engine.decode.SourceDecoder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PipedInputStream;
import java.io.PipedOutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class FileFeedTest {
    private static final Source ORDERS = new Source(
            "orders",
            Schema.of(List.of(
                    Column.of("who", Type.STRING), Column.of("net_sum", Type.DECIMAL), Column.of("day", Type.DATE))),
            OptionalInt.empty(),
            null,
            null,
            Duration.ZERO,
            null);
    private static final String HEADER = "who,net_sum,day\n";
    private static final String CSV = HEADER + "Zoë,1234.5,1970-01-02\nBo,-2.125,1970-01-25\n";
    private static final String ZOE = "{\"who\":\"Zoë\",\"net_sum\":1234.5,\"day\":\"1970-01-02\"}";
    private static final String BO = "{\"who\":\"Bo\",\"net_sum\":-2.125,\"day\":\"1970-01-25\"}";
    private static final List<String> ROWS = List.of("[Zoë, 1234.5, 1]", "[Bo, -2.125, 24]");

    @TempDir
    Path directory;

    private RecordLimits limits = RecordLimits.from(Map.of());
    private Source orders = ORDERS;

    private void declare(Schema schema) {
        orders = new Source("orders", schema, OptionalInt.empty(), null, null, Duration.ZERO, null);
    }

    private String write(String name, byte[] bytes) throws IOException {
        return Files.write(directory.resolve(name), bytes).toString();
    }

    private List<String> read(String name, String text) throws IOException {
        return read(name, text.getBytes(UTF_8));
    }

    private List<String> read(String name, byte[] bytes) throws IOException {
        List<String> records = new ArrayList<>();
        try (FileFeed feed = FileFeed.open(
                orders,
                InputFile.find(write(name, bytes)),
                new SourceDecoder(orders, limits),
                FileEncoding.of(orders))) {
            for (Input input = feed.next(); input != null; input = feed.next()) {
                records.add(show(input));
            }
            assertThat(feed.size()).hasValue(feed.bytesRead());
        }
        return records;
    }

    private static String show(Input input) {
        return input instanceof Input.Unreadable bad
                ? bad.origin().id() + " " + bad.reason().replaceFirst("[:;].*", "")
                : Arrays.toString(((Input.StreamRow) input).values());
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        }
        return packed.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                CSV,
                "\ufeffwho,net_sum,day\r\nZoë,1234.5,1970-01-02\rBo,-2.125,1970-01-25",
                "who;net_sum;day\nZoë;1.234,5;02.01.1970\nBo;-2,125;25.01.1970\n",
                "sep=|\nday|who|net_sum|\n1/2/1970|Zoë|1,234.5|\n1/25/1970|Bo|(2.125)|\n",
                "Orders, \"all\n\n\" WHO\",\"a\nnote\",Net Sum ,Day\n,,,\n\"Zoë\",\"x,\"\"\ny\",1234.5,02/01/1970\n  \nBo,,-2.125,25/01/1970\n\n",
                "who, net_sum, day\n\"Zoë\", \"1 234.5\", 1970-01-02\nBo, -2.125, 1970-01-25\n",
                "who\tnet_sum\tday\tnote\nZoë\t1234.5\t1970-01-02\t\"a\" b\nBo\t-2.125\t1970-01-25\t5\"\n",
                HEADER + "Zoë,1234.5,1970-01-02\n" + HEADER + "Bo,-2.125,1970-01-25\n",
                ZOE + "\r\n\r\n" + BO,
                "[" + ZOE + "," + BO + "]",
                "[\n " + ZOE + ",\n " + BO + "\n]\n",
                "{\n \"note\":\"}\\\"\",\n \"who\":\"Zoë\",\"net_sum\":1234.5,\"day\":1\n}\n" + BO
            })
    void readsAFileHoweverItWasSaved(String text) throws IOException {
        String bare = text.replace("\ufeff", "");
        assertThat(read("orders", text)).isEqualTo(ROWS);
        assertThat(read("orders.gz", gzip(text.getBytes(UTF_8)))).isEqualTo(ROWS);
        for (Charset named : List.of(ISO_8859_1, UTF_16LE)) {
            declare(ORDERS.schema().withText(new TextFormat(named, null)));
            assertThat(read("orders.txt", bare.getBytes(named))).as("%s", named).isEqualTo(ROWS);
        }
        for (String marked : List.of("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE")) {
            assertThat(read("orders.txt", ("\ufeff" + bare).getBytes(marked)))
                    .as(marked)
                    .isEqualTo(ROWS);
        }
    }

    @Test
    void bytesThatDoNotFitStopTheReadingAtTheirLine() throws IOException {
        String fix = "give orders this line in the pipeline file: encoding: ";
        String csv = HEADER + "Bo,1,\r\n".repeat(20_000) + "Zoë,1,\n";
        assertThatThrownBy(() -> read("a.csv.gz", gzip(csv.getBytes(ISO_8859_1))))
                .hasMessageContaining("a.csv.gz:20002: the byte EB is not UTF-8")
                .hasMessageEndingWith(fix + "windows-1252");
        assertThatThrownBy(() -> read("a.json", ("[" + BO + ",\r\r{\"unread\":\"é\"}]").getBytes(ISO_8859_1)))
                .hasMessageContaining("a.json:3: the byte E9 is not UTF-8");
        assertThatThrownBy(() -> read("a.csv", (HEADER + "a,1,é").getBytes(ISO_8859_1)))
                .hasMessageContaining("a.csv:2: the byte E9 is not UTF-8");
        assertThatThrownBy(() -> read("a.jsonl", ZOE.getBytes(UTF_16LE))).hasMessageEndingWith(fix + "utf-16le");
    }

    @Test
    void aCharacterMayLieAcrossTwoBlocks() throws IOException {
        String who = "é€\ud83d\ude00".repeat(20_000);
        for (Charset charset : List.of(UTF_8, UTF_16)) {
            assertThat(read("a.csv", (HEADER + who + ",,").getBytes(charset)))
                    .containsExactly("[" + who + ", null, null]");
        }
    }

    /** Each row's net_sum, or the error, which must be the same from a pipe as from a file. */
    private String sums(String csv) throws IOException {
        byte[] bytes = csv.getBytes(UTF_8);
        List<String> readings = new ArrayList<>();
        for (OptionalLong size : List.of(OptionalLong.of(bytes.length), OptionalLong.empty())) {
            List<String> sums = new ArrayList<>();
            InputFile file = new InputFile("a", "a", size, () -> new ByteArrayInputStream(bytes));
            try (FileFeed feed = FileFeed.open(orders, file, new SourceDecoder(orders), FileEncoding.of(orders))) {
                for (Input input = feed.next(); input != null; input = feed.next()) {
                    sums.add(String.valueOf(((Input.StreamRow) input).values()[0]));
                }
                readings.add(String.join(" ", sums));
            } catch (FileError error) {
                readings.add(error.getMessage());
            }
        }
        assertThat(readings.get(1)).isEqualTo(readings.get(0));
        return readings.get(0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DECIMAL | n,m/1.234,/5,               |   | a:2: column n: "1.234" is ambiguous
            DECIMAL | n;m/5;/1,234;               |   | a:3: column n: "1,234" is ambiguous
            DECIMAL | n,m/"(1,234)",              |   | decimal-mark: point to read -1234, or decimal-mark: comma to read -1.234
            LONG    | n;m/1.000;                  |   | is ambiguous
            DECIMAL | n;m/2.5;/3,5;/1.234;        |   | is ambiguous
            DECIMAL | n,m/1.234,/5,               | . | 1.234 5
            DECIMAL | n;m/1.234;/1,234;           | , | 1234 1.234
            DECIMAL | n,m/1.234,/0.125,           |   | 1.234 0.125
            DECIMAL | n;m/1.234;/5;(2,5)          |   | 1234 5
            DECIMAL | n;m/48.1375;3,5/1.234;2,5   |   | 48.1375 1.234
            LONG    | n,m/"1,234",                |   | 1234
            """)
    void aNumberWithTwoReadingsIsSettledOrAskedAbout(Type type, String lines, Character mark, String expected)
            throws IOException {
        declare(Schema.of(List.of(Column.of("n", type), Column.of("m", Type.DECIMAL)))
                .withText(new TextFormat(UTF_8, mark)));

        String sums = sums(lines.replace('/', '\n'));

        if (Character.isDigit(expected.charAt(0))) {
            assertThat(sums).isEqualTo(expected);
        } else {
            assertThat(sums).contains(expected);
        }
    }

    @Test
    void aNumberIsSettledByAnyRowOfAFile() throws IOException {
        assertThat(read("a.csv", HEADER + "a,1.234,\n".repeat(11_000) + "b,2.5,\n"))
                .startsWith("[a, 1.234, null]");
    }

    @Test
    void nullsAreSpeltOutOnlyOutsideStrings() throws IOException {
        assertThat(read("a.csv", HEADER + "NA,NA,\\N\n,NULL,1970-01-01\n\"a\r\nb\",,\n"))
                .containsExactly("[NA, null, null]", "[null, null, 0]", "[a\nb, null, null]");
    }

    @Test
    void aFileWithNoRowsIsNoError() throws IOException {
        assertThat(read("a.csv", "")).isEmpty();
        assertThat(read("a.csv", HEADER)).isEmpty();
        assertThat(read("a.json", "[ ]")).isEmpty();
    }

    @Test
    void aBadLineOfCsvSpoilsOnlyItself() throws IOException {
        assertThat(read("a.csv", HEADER + "\"a,1,\nb,2,\n\"c\",3,\nd,x,\ne,5\nf,6,,7\ng,8,\"\nh,9,\n"))
                .containsExactly(
                        "a.csv:2 a quoted cell is not closed where it should be",
                        "[b, 2, null]",
                        "[c, 3, null]",
                        "a.csv:5 column net_sum",
                        "a.csv:6 the row has 2 cells, but the header has 3",
                        "a.csv:7 the row has 4 cells, but the header has 3",
                        "a.csv:8 a quoted cell is not closed where it should be",
                        "[h, 9, null]");
    }

    @Test
    void paddedCellsKeepTheirQuotesApart() throws IOException {
        assertThat(read("a.csv", "note, who, net_sum, day\n5\" pipe, \"a\"\", \nb\" , 1, \n, c, 2,\n"))
                .containsExactly("[a\", \nb, 1, null]", "[c, 2, null]");
    }

    @Test
    void aBadRecordOfJsonSpoilsOnlyItself() throws IOException {
        assertThat(read("a.jsonl", "{\"who\":\n" + ZOE + "\n\n[1]\n" + BO))
                .containsExactly(
                        "a.jsonl:1 not valid JSON",
                        ROWS.get(0),
                        "a.jsonl:4 the record is an array, not a JSON object",
                        ROWS.get(1));
        assertThat(read("a.json", "[" + ZOE + ",5," + BO + "]"))
                .containsExactly(ROWS.get(0), "a.json:2 the record is a single value, not a JSON object", ROWS.get(1));
    }

    @Test
    void textAroundAJsonArraySpoilsOnlyItself() throws IOException {
        assertThat(read(
                        "a.json",
                        "// orders, [all]\r\n\r\n```json\r\n[\n" + ZOE.replace(",", ",\n") + ",\n" + BO + "\n]\n```\n"))
                .containsExactly(
                        "a.json:1 not valid JSON near byte 1",
                        "a.json:3 not valid JSON near byte 1",
                        ROWS.get(0),
                        ROWS.get(1),
                        "a.json:10 not valid JSON near byte 1");
    }

    @Test
    void aLongLineIsRejectedAndReadingGoesOn() throws IOException {
        limits = RecordLimits.from(Map.of(RecordLimits.LINE_BYTES, "100000"));
        String fits = "x".repeat(99_998);
        assertThat(read("a.csv", HEADER + fits + ",,\n" + fits + "x,,\n" + fits.repeat(5) + "\nb,,\n"))
                .containsExactly(
                        "[" + fits + ", null, null]",
                        "a.csv:3 the record is longer than 100000 bytes",
                        "a.csv:4 the record is longer than 100000 bytes",
                        "[b, null, null]");
    }

    @Test
    void aMissingColumnNamesTheNearest() {
        assertThatThrownBy(() -> read("a.csv", "Title\nwho,net_sun,day\na,1,\n"))
                .isInstanceOf(FileError.class)
                .hasMessage(directory.resolve("a.csv") + """
                        :2: the header has no column net_sum
                          for net_sum, did you mean net_sun?
                          the header has: who, net_sun, day
                          rename or remove the column in the pipeline file, or give its name in the header as its path
                          if the file may lack it, add optional: true to it, as in net_sum: {type: decimal, optional: true}""");
    }

    @Test
    void anAmbiguousDateNamesTheFormat() {
        assertThatThrownBy(() -> read("a.csv", HEADER + "a,1,03/04/2024\n"))
                .isInstanceOf(FileError.class)
                .hasMessageContaining("a.csv:2: column day: \"03/04/2024\" is ambiguous")
                .hasMessageContaining("day: {type: date, format: \"dd/MM/yyyy\"}");
    }

    @Test
    void aBadFileSaysWhatIsWrongWithIt() throws IOException {
        byte[] packed = gzip(CSV.getBytes(UTF_8));
        assertThatThrownBy(() -> read("a.csv.gz", Arrays.copyOf(packed, packed.length - 12)))
                .hasMessageContaining("a.csv.gz: the gzip data is cut short");
        assertThatThrownBy(() -> read("a.json", "[" + ZOE + ",")).hasMessageContaining("ends before its array does");
        assertThatThrownBy(() -> read("a.csv", "PK\3\4")).hasMessageContaining("Excel workbook");
        assertThatThrownBy(() -> read("a.csv", "\n".repeat(100) + CSV)).hasMessageContaining("no header");
        assertThatThrownBy(() -> read("a.csv", "who,who,net_sum,day\n")).hasMessageContaining("2 columns called who");
        assertThatThrownBy(() -> read("b.jsonl.gz", gzip(new byte[40 << 20])))
                .hasMessageContaining(RecordLimits.GZIP_RATIO);
        assertThatThrownBy(() -> FileFeed.open(ORDERS, directory + "/b.jsonl"))
                .hasMessageContaining("no such file\n  did you mean " + directory);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                HEADER + "Zoë,1234.5,1970-01-02\r\n\n\"B|o\",-2.125,1970-01-25",
                ZOE + "\n\n{\"x\":1,|\"who\":\"Bo\",\"net_sum\":-2.125,\"day\":24}"
            })
    void aPipeIsReadyOnlyWhenAWholeRecordHasCome(String text) throws IOException {
        PipedOutputStream writer = new PipedOutputStream();
        PipedInputStream pipe = new PipedInputStream(writer);
        InputFile file = new InputFile("pipe", "pipe", OptionalLong.empty(), () -> pipe);
        try (FileFeed feed = FileFeed.open(ORDERS, file, new SourceDecoder(ORDERS), FileEncoding.of(ORDERS))) {
            assertThat(feed.ready()).isFalse();
            writer.write(text.substring(0, text.indexOf('|')).getBytes(UTF_8));
            writer.flush();
            assertThat(show(feed.next())).isEqualTo(ROWS.get(0));
            assertThat(feed.ready()).isFalse();
            writer.write(text.substring(text.indexOf('|') + 1).getBytes(UTF_8));
            writer.close();
            assertThat(show(feed.next())).isEqualTo(ROWS.get(1));
            assertThat(feed.next()).isNull();
            assertThat(feed.ready()).isTrue();
        }
    }

    @Test
    void samplesAFileWithoutItsColumns() throws IOException {
        assertThat(sampled(write("a.csv", "Title\n\na;b;c\n1,5;2;\n3;4;5\n6;7;8\n".getBytes(UTF_8)), 2))
                .containsExactly("header [a, b, c]", "[1,5, 2, ]", "[3, 4, 5]");
        assertThat(sampled(write("a.json", ("[" + ZOE + "," + BO + "]").getBytes(UTF_8)), 9))
                .containsExactly(ZOE, BO);
    }

    private static List<String> sampled(String path, int maxRecords) {
        List<String> seen = new ArrayList<>();
        new FileSample(Path.of(path), path, UTF_8).scan(maxRecords, new Sample.Records() {
            @Override
            public void json(byte[] object) {
                seen.add(new String(object, UTF_8));
            }

            @Override
            public void header(List<String> names) {
                seen.add("header " + names);
            }

            @Override
            public void cells(List<String> cells) {
                seen.add(cells.toString());
            }
        });
        return seen;
    }

    @Test
    void noTextCrashesTheReader() throws IOException {
        long seed = Long.getLong("seed", 1);
        SplittableRandom random = new SplittableRandom(seed);
        List<String> starts = List.of("", HEADER, "who, net_sum, day\n", "who\tnet_sum\tday\n", "[{", "{\n", "sep= \n");
        String alphabet = "\"\"\",,;\t \n\r{}[]\\a1.";
        for (int i = 0; i < Integer.getInteger("rounds", 2000); i++) {
            StringBuilder text = new StringBuilder(starts.get(i % starts.size()));
            random.ints(random.nextInt(40), 0, alphabet.length()).forEach(at -> text.append(alphabet.charAt(at)));
            try {
                read("fuzz", text.toString());
            } catch (RuntimeException e) {
                assertThat(e).as("seed %s: %s", seed, text).isInstanceOf(FileError.class);
            }
        }
    }
}
