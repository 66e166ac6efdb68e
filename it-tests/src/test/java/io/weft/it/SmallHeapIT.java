package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.engine.state.MasterSpec;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Weft;
import io.weft.protocol.Codec;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A ResourceManager with a heap of 96 MiB, and jobs with a variable of 100 KB. */
@Tag("slow")
class SmallHeapIT {
  private static final String VALUE = "x".repeat(100_000);

  @RegisterExtension final Weft weft = new Weft();

  @BeforeEach
  void shrinkTheHeap() {
    weft.env.merge("WEFT_JAVA_OPTS", " -Xmx96m -Xms96m -Xmn16m", String::concat);
  }

  @Test
  void aJobUnderACapJournalsItsLaunchOnceAndOneTooLargeIsRefusedByName() throws IOException {
    weft.dev("--cpus", "4");

    weft.run(
        "run",
        "-n",
        "100",
        "--max-parallel",
        "2",
        "--env",
        "BIG=" + VALUE,
        "--",
        "sh",
        "-c",
        "test ${#BIG} = 100000");
    assertThat(Files.size(weft.path("home/dev/rm/journal"))).isLessThan(Sizes.MIB);
    weft.start("run", "-n", "100000", "--", "true").refuses(2, "users.maxState");
  }

  @Test
  void aJournalOfVersion1ThatIsLargerThanTheHeapOpensAndShrinks() throws IOException {
    Path journal = weft.write("rm/journal", "");
    writeVersion1(journal);
    assertThat(Files.size(journal)).isGreaterThan(150 * Sizes.MIB);

    Api api = new HandMadeCluster(weft, "").api();

    assertThat(api.get("/apps/app-1").at("/tasks/waiting").asInt()).isEqualTo(600);
    Eventually.holds(() -> assertThat(journal.toFile().length()).isLessThan(2 * Sizes.MIB));
  }

  /** As release 0.1.0 left it: 1,000 asks in one frame of a snapshot, and 600 after it. */
  private static void writeVersion1(Path file) throws IOException {
    AppId app = new AppId(1);
    TaskSpec group =
        TaskSpec.of("t", 2000, TaskSpec.DEFAULT_SIZE, Launch.of("true").withEnv("BIG", VALUE));
    Entry.AppSubmitted submitted =
        new Entry.AppSubmitted(
            app,
            "alice",
            List.of(),
            "root.alice",
            0,
            AppSpec.ofTasks("job", List.of(group)),
            MasterSpec.BATCH,
            null,
            1,
            null,
            null);
    String images =
        IntStream.range(0, 1000)
            .mapToObj(
                index ->
                    json(
                        new Image.AskImage(
                            app, ask(group, index), group.resources(), 1, null, null)))
            .collect(Collectors.joining(","));
    String members = "'type':'Members','logIndex':0,'members':['rm1/1'],'voting':['rm1/1']";

    try (OutputStream out = Files.newOutputStream(file)) {
      out.write(ByteBuffer.allocate(12).put("WEFTJRNL".getBytes(UTF_8)).putInt(1).array());
      writeFrame(out, "'type':'Identity','id':'rm1/1','voting':true");
      writeFrame(out, members);
      writeFrame(out, "'type':'Vote','term':1");
      writeFrame(
          out,
          "'type':'SnapshotPart','index':1,'term':1,'part':0,'parts':1,'members':{%s},'images':[%s,%s]"
              .formatted(members, json(new Image.EntryImage(submitted)), images));
      for (int index = 1000; index < 1600; index++) {
        Entry asked = new Entry.AskAdded(app, ask(group, index), group.resources(), null);
        writeFrame(
            out,
            "'type':'Appended','index':%d,'term':1,'entries':[%s]"
                .formatted(index - 998, json(asked)));
      }
    }
  }

  private static Ask ask(TaskSpec group, int index) {
    return Ask.of("t/" + index, 1, group.resources(), group.launch())
        .withFirstTask(new Task("t", index, group.count(), 1));
  }

  private static String json(Object value) {
    return new String(Codec.encode(value), UTF_8);
  }

  private static void writeFrame(OutputStream out, String fields) throws IOException {
    byte[] payload = ("[{" + fields.replace('\'', '"') + "}]").getBytes(UTF_8);
    ByteBuffer header =
        ByteBuffer.allocate(12).putInt(payload.length).putInt(checksum(payload, payload.length));
    out.write(header.putInt(checksum(header.array(), 8)).array());
    out.write(payload);
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
