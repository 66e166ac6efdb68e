package io.weft.it;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.container.link.Boot;
import io.weft.container.link.ToContainer;
import io.weft.container.link.ToNode;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.storage.JournalRecord;
import io.weft.nm.store.ContainerRecord;
import io.weft.nm.store.NodeRecord;
import io.weft.nm.volumes.VolumeRecord;
import io.weft.protocol.Grant;
import io.weft.protocol.TypeNames;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.session.Frame;
import io.weft.rm.blobs.Backup;
import io.weft.sdk.internal.MasterCallBatch;
import io.weft.sdk.internal.MasterCheckpoint;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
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

  /** By their labels in the file. */
  private static final Map<String, Class<?>> ROOTS =
      Map.ofEntries(
          Map.entry("Journal", JournalRecord.class),
          Map.entry("BackupManifest", Backup.Manifest.class),
          Map.entry("AuditLine", AuditReport.class),
          Map.entry("NodeFile", NodeRecord.class),
          Map.entry("ContainerFile", ContainerRecord.class),
          Map.entry("VolumeFile", VolumeRecord.class),
          Map.entry("Checkpoint", MasterCheckpoint.class),
          Map.entry("Boot", Boot.class),
          Map.entry("LastWords", Boot.TerminationMessage.class),
          Map.entry("LinkUp", ToNode.class),
          Map.entry("LinkDown", ToContainer.class),
          Map.entry("MasterCalls", MasterCallBatch.class),
          Map.entry("Frame", Frame.class),
          Map.entry("Grant", Grant.class),
          Map.entry("PeerMessage", PeerMessage.class));

  private final Map<String, String> found = new TreeMap<>();
  private final Map<Class<?>, String> labels = new HashMap<>();
  private Map<String, String> pinned;

  @Test
  void everyNameIsAsItWasPinned() throws IOException {
    pinned =
        Files.readAllLines(PINNED).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .map(line -> line.split(":", 2))
            .collect(toMap(parts -> parts[0], parts -> parts[1].strip()));
    new TreeMap<>(ROOTS).forEach((label, type) -> describe(type, label));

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
      // The compiler's order differs between builds, and the first to meet a type names it.
      Stream.of(type.getPermittedSubclasses())
          .sorted(Comparator.comparing(TypeNames::of))
          .forEach(each -> describe(each, proposed + "." + TypeNames.of(each)));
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
