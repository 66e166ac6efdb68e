package io.weft.journal.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.lang3.function.Failable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files of version 1 and files under the previous key become files under the current key. */
class JournalEncryptionTest {
  private static final ClusterKey FIRST = new ClusterKey("1".repeat(32).getBytes(UTF_8));
  private static final ClusterKey SECOND = new ClusterKey("2".repeat(32).getBytes(UTF_8));
  private static final String LARGE = "secret ".repeat(30_000);
  private static final String DAMAGED = frame("secret two").replace("two", "too");
  private static final String TORN = frame("secret three").substring(0, 20);
  private static final String VERSION_1 = "WEFTJRNL\0\0\0\1";

  @TempDir Path folder;

  @BeforeEach
  void leaveFilesOfVersion1() throws IOException {
    write("journal", VERSION_1 + frame("secret one") + frame("") + frame(LARGE) + TORN);
    write(
        "journal.old-1",
        VERSION_1 + frame("secret one") + DAMAGED + "secret?" + frame("secret four"));
    write("journal.old-3", "secret without a header" + frame("secret five"));
    write("journal.draft", VERSION_1 + frame("secret"));
    write("journal.next", VERSION_1 + frame("secret"));
  }

  @Test
  void nothingOfVersion1StaysInPlainTextAndNothingIsLost() throws IOException {
    assertThat(open(new Keyring(FIRST))).containsExactly("secret one", LARGE);

    assertWholeUnder(FIRST);
  }

  @Test
  void aChangeOfKeysLeavesNothingUnderThePreviousKey() throws IOException {
    open(new Keyring(FIRST));

    assertThat(open(new Keyring(SECOND, FIRST))).containsExactly("secret one", LARGE);

    assertWholeUnder(SECOND);
    assertThatThrownBy(() -> open(new Keyring(FIRST))).isInstanceOf(Refusal.class);
  }

  @Test
  void anotherKeyIsRefusedByItsIdAndChangesNoFile() throws IOException {
    open(new Keyring(FIRST));
    write("journal.next", "a draft");
    Map<String, String> before = files();

    assertThatThrownBy(() -> open(new Keyring(SECOND)))
        .hasMessageContainingAll(
            folder.resolve("journal")
                + " is encrypted under the cluster key with the id %016x".formatted(FIRST.id()),
            "have only %016x".formatted(SECOND.id()),
            "'previousKeyFile'");

    assertThat(files()).isEqualTo(before);
  }

  @Test
  void aDamagedJournalThatIsSetAsideIsEncryptedAndStillReadsUpToItsDamage() throws IOException {
    Files.move(folder.resolve("journal.old-1"), folder.resolve("journal"), REPLACE_EXISTING);
    write("journal.torn", TORN);
    JournalFile.setAside(new DiskFolder(folder));

    assertThat(open(new Keyring(FIRST))).isEmpty();

    assertThat(files().values()).noneMatch(content -> content.contains("secret"));
    assertThat(contentsOf(folder.resolve("journal.torn"), new Keyring(FIRST)))
        .containsExactly(TORN);
    Files.move(folder.resolve("journal.old-1"), folder.resolve("journal"), REPLACE_EXISTING);
    List<String> read = new ArrayList<>();
    assertThatThrownBy(
            () ->
                JournalFile.read(
                    new DiskFolder(folder), new Keyring(FIRST), frame -> read.add(text(frame))))
        .isInstanceOf(CorruptJournalException.class);
    assertThat(read).containsExactly("secret one");
  }

  @Test
  void anOldJournalUnderAKeyThatIsGoneIsLeftAlone() throws IOException {
    open(new Keyring(FIRST));
    JournalFile.setAside(new DiskFolder(folder));
    Map<String, String> before = files();

    assertThat(open(new Keyring(SECOND))).isEmpty();

    assertThat(files()).containsAllEntriesOf(before);
  }

  @Test
  void aRewriteThatIsInterruptedAtAnyStepIsFinishedByTheNextStart() throws IOException {
    int steps = 0;
    for (boolean interrupted = true; interrupted; steps++) {
      for (String name : files().keySet()) {
        Files.delete(folder.resolve(name));
      }
      leaveFilesOfVersion1();
      Folder failing = failingAfter(Folder.class, new DiskFolder(folder), new AtomicInteger(steps));
      interrupted =
          catchThrowable(() -> JournalFile.open(failing, new Keyring(FIRST), frame -> {}).close())
              != null;

      assertThat(open(new Keyring(FIRST)))
          .as("step %d", steps)
          .containsExactly("secret one", LARGE);
      assertWholeUnder(FIRST);
    }
    assertThat(steps).isGreaterThan(30);
  }

  /** The plain text of a file's frames, and the bytes of its damage. */
  static List<String> contentsOf(Path file, Keyring keys) throws IOException {
    DiskFolder folder = new DiskFolder(file.getParent());
    String name = file.getFileName().toString();
    List<String> contents = new ArrayList<>();
    try (FrameReader frames =
        new FrameReader(folder, name, JournalHeader.read(folder, name), keys)) {
      while (frames.hasNext()) {
        FrameReader.Frame frame = frames.next();
        if (!frame.isSeal()) {
          contents.add(text(frames.contentOf(frame)));
        }
      }
    }
    return contents;
  }

  private void assertWholeUnder(ClusterKey key) throws IOException {
    Keyring keys = new Keyring(key);
    assertThat(files())
        .containsOnlyKeys("journal", "journal.old-1", "journal.old-3", "journal.torn");
    assertThat(files().values()).noneMatch(content -> content.contains("secret"));
    assertThat(contentsOf(folder.resolve("journal"), keys)).containsExactly("secret one", LARGE);
    assertThat(contentsOf(folder.resolve("journal.torn"), keys)).containsExactly(TORN);
    assertThat(contentsOf(folder.resolve("journal.old-1"), keys))
        .containsExactly("secret one", DAMAGED, "secret?", "secret four");
    assertThat(contentsOf(folder.resolve("journal.old-3"), keys))
        .containsExactly("secret without a header", "secret five");
  }

  /** Lets so many calls through to a folder and its files, and fails all later ones but closes. */
  private static <T> T failingAfter(Class<T> type, T real, AtomicInteger calls) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (!method.getName().equals("close") && calls.getAndDecrement() <= 0) {
            throw new IllegalStateException("the process has died");
          }
          Object result = method.invoke(real, arguments);
          return result instanceof Folder.Output output
              ? failingAfter(Folder.Output.class, output, calls)
              : result;
        };
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private List<String> open(Keyring keys) throws IOException {
    List<String> frames = new ArrayList<>();
    JournalFile.open(new DiskFolder(folder), keys, frame -> frames.add(text(frame))).close();
    return frames;
  }

  private Map<String, String> files() throws IOException {
    Map<String, String> files = new TreeMap<>();
    for (String name : new DiskFolder(folder).list()) {
      files.put(name, Files.readString(folder.resolve(name), ISO_8859_1));
    }
    return files;
  }

  private void write(String name, String content) throws IOException {
    Files.writeString(folder.resolve(name), content, ISO_8859_1);
  }

  private static String frame(String payload) {
    int checksum = FrameReader.checksum(payload.getBytes(ISO_8859_1), payload.length());
    return new String(FrameReader.header(payload.length(), checksum), ISO_8859_1) + payload;
  }

  private static String text(InputStream frame) {
    return new String(Failable.get(frame::readAllBytes), ISO_8859_1);
  }
}
