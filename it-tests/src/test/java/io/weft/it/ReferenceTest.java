package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Sizes;
import io.weft.it.support.Page;
import io.weft.nm.NodeManagerSettings;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.sdk.internal.ClientSettings;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds the manual's references against the code. */
class ReferenceTest {
  /** A reader answers this key with all that it knows. */
  private static final String UNKNOWN = "qqqqqqqqqqqq: 1";

  private static final Map<String, Consumer<Path>> READERS =
      Map.of(
          "rm",
          ResourceManagerSettings::read,
          "nm",
          NodeManagerSettings::read,
          "client",
          ClientSettings::read);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      An app           | {tasks: {a: {command: [x]}}, %s}
      A group of tasks | {tasks: {a: {command: [x], %s}}}
      A service        | {services: {a: {jar: a.jar, verticle: A, %s}}}
      A master         | {master: {jar: a.jar, verticle: A, %s}}
      A check          | {services: {a: {command: [x], ports: [p], check: {%s}}}}
      An exposed port  | {services: {a: {command: [x], expose: {port: 80, %s}}}}
      Autoscaling      | {services: {a: {command: [x], autoscale: {max: 2, %s}}}}
      An image         | {tasks: {a: {image: {name: i, %s}}}}
      A placement      | {tasks: {a: {command: [x], placement: {%s}}}}
      A file           | {tasks: {a: {command: [x], files: [{path: f, %s}]}}}
      """)
  void theSpecsPageHasEveryKeyAndItsDefault(String part, String spec) {
    Page page = Page.at("docs/specs.md");
    List<List<String>> rows =
        Stream.concat(
                page.section(part).rows().stream(),
                part.matches("A (group.*|service|master)")
                    ? page.section("Any container").rows().stream()
                    : Stream.empty())
            .toList();

    assertThat(rows.stream().flatMap(row -> quoted(row.get(0))))
        .containsExactlyInAnyOrderElementsOf(knownKeys(() -> read(spec.formatted(UNKNOWN))));
    rows.stream()
        .filter(row -> row.get(1).matches("`[^`]+`"))
        .forEach(
            row ->
                quoted(row.get(0))
                    .forEach(
                        key ->
                            assertThat(
                                    read(spec.formatted(key + ": " + row.get(1).replace("`", ""))))
                                .as(key)
                                .isEqualTo(read(spec.formatted("")))));
  }

  /** {@code BadInputIT} holds their values against the defaults. */
  @ParameterizedTest
  @CsvSource({
    "rm,",
    "rm,network",
    "rm,yarn",
    "rm,users",
    "nm,",
    "nm,network",
    "nm,containers",
    "nm,users",
    "nm,files",
    "nm,health",
    "client,"
  })
  void theSampleSettingsHaveEveryKey(String daemon, String section) throws IOException {
    String sample = Page.at("config/" + daemon + ".yaml").text();
    String part =
        section == null
            ? sample
            : sample.split("(?m)^" + section + ":\n")[1].split("\n\n")[0].replaceAll("(?m)^  ", "");
    Path file =
        Files.writeString(
            folder.resolve("settings.yaml"),
            section == null
                ? UNKNOWN
                : "{dataDir: d, key: weft-key-1:%s, %s: {%s}}"
                    .formatted("00".repeat(32), section, UNKNOWN));

    assertThat(
            Pattern.compile("(?m)^(?:# )?([a-z]\\w*):")
                .matcher(part)
                .results()
                .map(key -> key.group(1)))
        .containsExactlyInAnyOrderElementsOf(knownKeys(() -> READERS.get(daemon).accept(file)));
  }

  /** Each row names its constant in a comment. */
  @Test
  void theLimitsAreTheCodes() throws ReflectiveOperationException {
    List<JavaClass> classes = List.copyOf(new ClassFileImporter().importPackages("io.weft"));
    List<List<String>> rows = Page.at("docs/limits.md").rows();
    assertThat(rows).isNotEmpty();
    for (List<String> row : rows) {
      if (!row.get(1).matches("\\d.*")) {
        continue; // Its bound is a setting, a share of the heap or another limit.
      }
      String[] cell = row.get(1).split(" <!-- | -->");
      String[] constant = cell[1].split("#");
      Field field =
          classes.stream()
              .filter(
                  type ->
                      type.getName().endsWith("." + constant[0])
                          && type.tryGetField(constant[1]).isPresent())
              .findFirst()
              .orElseThrow(() -> new AssertionError(cell[1] + " is gone"))
              .reflect()
              .getDeclaredField(constant[1]);
      field.setAccessible(true);
      assertThat(spellings(field.get(null))).as(row.get(0)).contains(cell[0]);
    }
  }

  @Test
  void everyLinkLeadsToItsFileAndHeading() {
    Stream.concat(
            Stream.of("README.md"),
            Stream.of(Page.PROJECT.resolve("docs").toFile().listFiles())
                .map(File::getName)
                .filter(name -> name.endsWith(".md"))
                .map(name -> "docs/" + name))
        .forEach(
            page ->
                Pattern.compile("]\\(([^):#]*)#?([^):]*)\\)")
                    .matcher(Page.at(page).prose())
                    .results()
                    .forEach(
                        link -> {
                          Path target =
                              link.group(1).isEmpty()
                                  ? Path.of(page)
                                  : Path.of(page).resolveSibling(link.group(1));
                          assertThat(Page.PROJECT.resolve(target)).as(page).exists();
                          if (!link.group(2).isEmpty()) {
                            assertThat(anchors(Page.at(target.toString())))
                                .as("%s, linked from %s", target, page)
                                .contains(link.group(2));
                          }
                        }));
  }

  private static Stream<String> anchors(Page page) {
    return page.prose()
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.replaceAll("[^\\w -]", "").strip().replace(' ', '-').toLowerCase(Locale.ROOT));
  }

  private static List<String> spellings(Object limit) {
    return limit instanceof Number number
        ? List.of(
            String.format(Locale.ROOT, "%,d", number.longValue()), Sizes.format(number.longValue()))
        : List.of(((Duration) limit).toSeconds() + " s");
  }

  private static Stream<String> quoted(String cell) {
    return Stream.of(cell.replace("`", "").split(", "));
  }

  private static List<String> knownKeys(Runnable reading) {
    return List.of(
        catchThrowable(reading::run).getMessage().split("the known ones are ")[1].split(", "));
  }

  private static AppSpec read(String spec) {
    return SpecFormat.read(
        Documents.parse("spec", spec.getBytes(UTF_8)),
        "app",
        path -> new FileRef(path, "0".repeat(64), false));
  }
}
