package io.weft.it;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.TypeNames;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Holds all that is stored or sent against {@code pinned-names.txt}, so that no rename changes a
 * format and no field is added without a thought for older daemons.
 */
class PinnedNamesTest {
  private static final Path PINNED = Path.of("src/test/resources/pinned-names.txt");

  /** By their labels in the file. Some are not public. */
  private static final Map<String, String> ROOTS =
      Map.ofEntries(
          Map.entry("Journal", "io.weft.journal.Stored"),
          Map.entry("BackupManifest", "io.weft.rm.Backup$Manifest"),
          Map.entry("AuditLine", "io.weft.protocol.report.AuditReport"),
          Map.entry("NodeFile", "io.weft.nm.process.NodeRecord"),
          Map.entry("ContainerFile", "io.weft.nm.process.ContainerRecord"),
          Map.entry("Checkpoint", "io.weft.sdk.internal.Saved"),
          Map.entry("Boot", "io.weft.container.link.Boot"),
          Map.entry("LastWords", "io.weft.container.link.Boot$LastWords"),
          Map.entry("LinkUp", "io.weft.container.link.Up"),
          Map.entry("LinkDown", "io.weft.container.link.Down"),
          Map.entry("MasterCalls", "io.weft.sdk.internal.MasterCalls"),
          Map.entry("Frame", "io.weft.protocol.session.Frame"),
          Map.entry("Grant", "io.weft.protocol.Grant"),
          Map.entry("PeerMessage", "io.weft.journal.PeerMessage"));

  private final Map<String, String> found = new TreeMap<>();
  private final Map<Class<?>, String> labels = new HashMap<>();
  private Map<String, String> pinned;

  @Test
  void everyNameIsAsItWasPinned() throws IOException, ClassNotFoundException {
    pinned =
        Files.readAllLines(PINNED).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .map(line -> line.split(":", 2))
            .collect(toMap(parts -> parts[0], parts -> parts[1].strip()));
    for (var root : new TreeMap<>(ROOTS).entrySet()) {
      describe(Class.forName(root.getValue()), root.getKey());
    }

    assertThat(lines(found))
        .as("see 'Changing a format' in docs/formats.md")
        .containsExactlyInAnyOrderElementsOf(lines(pinned));
  }

  /** Returns the type's label, which is the proposed one unless the type was met before. */
  private String describe(Class<?> type, String proposed) {
    if (labels.putIfAbsent(type, proposed) != null) {
      return labels.get(type);
    }
    Stream<String> names;
    if (type.isEnum()) {
      names =
          Stream.of(type.getEnumConstants())
              .map(each -> Stream.of(((Enum<?>) each).name(), each.toString()))
              .map(forms -> forms.distinct().collect(joining("/")))
              .sorted();
    } else if (type.isRecord()) {
      names = Stream.of(type.getRecordComponents()).map(field -> describe(field, proposed));
    } else {
      for (Class<?> each : type.getPermittedSubclasses()) {
        describe(each, proposed + "." + TypeNames.of(each));
      }
      names = Stream.of(type.getPermittedSubclasses()).map(TypeNames::of).sorted();
    }
    assertThat(found.put(proposed, names.collect(joining(" ")))).as(proposed).isNull();
    return proposed;
  }

  private String describe(RecordComponent field, String owner) {
    String prefix = field.getName() + "=";
    return ownTypesIn(field.getGenericType())
        .map(
            type ->
                describe(
                    type,
                    Stream.of(pinned.getOrDefault(owner, "").split(" "))
                        .filter(word -> word.startsWith(prefix))
                        .map(word -> word.substring(prefix.length()))
                        .findFirst()
                        .orElse(type.getName().replaceAll(".*\\.|\\$", ""))))
        .map(label -> prefix + label)
        .findFirst()
        .orElse(field.getName());
  }

  private static Stream<Class<?>> ownTypesIn(Type type) {
    if (type instanceof ParameterizedType generic) {
      return Stream.of(generic.getActualTypeArguments()).flatMap(PinnedNamesTest::ownTypesIn);
    }
    Class<?> plain = (Class<?>) type;
    boolean hasNames = plain.isRecord() || plain.isEnum() || plain.isSealed();
    return hasNames && plain.getName().startsWith("io.weft.") ? Stream.of(plain) : Stream.empty();
  }

  private static List<String> lines(Map<String, String> byLabel) {
    return byLabel.entrySet().stream().map(each -> each.getKey() + ": " + each.getValue()).toList();
  }
}
