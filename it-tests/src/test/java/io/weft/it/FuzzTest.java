package io.weft.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.vertx.core.buffer.Buffer;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.cluster.host.Disk;
import io.weft.container.link.ToNode;
import io.weft.engine.state.Image;
import io.weft.it.support.Seeded;
import io.weft.journal.UnsafeRecovery;
import io.weft.journal.storage.DiskFolder;
import io.weft.nm.files.Archive;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Keyring;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SecretFormat;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.exec.ExecFrame;
import io.weft.protocol.logs.LogBundle;
import io.weft.protocol.logs.LogChunk;
import io.weft.protocol.logs.LogStream;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.proxy.RequestTarget;
import io.weft.rm.blobs.Backup;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Each parser of our own gets mutations of good input. It may accept one or refuse it, but neither
 * crash, hang nor swell.
 */
class FuzzTest {
  private static final int ROUNDS = Integer.getInteger("rounds", 1500);
  private static final long MAX_CPU_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final long MAX_ALLOCATED_BYTES = 256 * Sizes.MIB;
  private static final com.sun.management.ThreadMXBean THREAD =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final Keyring KEYS = new Keyring(new ClusterKey(new byte[32]));
  private static final UnsafeRecovery.Contents STATE =
      new UnsafeRecovery.Contents(1, List.of(new Image.Counters(3, 4)));
  private static final List<String> AWKWARD =
      List.of(
          "null",
          "-1",
          "0",
          "\"\"",
          "[]",
          "{}",
          "[null]",
          "true",
          "1e999",
          "99999999999999999999",
          "2147483647",
          "9223372036854775807",
          "[".repeat(2000),
          "9".repeat(5000),
          "a/".repeat(3000),
          "\u0000",
          "\ud800",
          "../",
          "*a",
          "&a ",
          "!!binary ",
          "%",
          "\n",
          ": ");
  private static final String SPEC =
      """
      name: n
      priority: 3
      schedule: {cron: "*/15 1-5,22 * jan-nov sun-fri", zone: Europe/Berlin, overlap: replace}
      notify: ["https://u:p@h:1/a?b", {url: {secret: s}, on: [ended, crashing, resolved]}]
      tasks:
        a: {command: [sh, -c, x], count: 3, memory: 1.5g, cpus: 0.5, timeout: 1h30m, outputs: [o/p], retries: 1, retryOn: [75],
          files: [{url: "https://h/a.zip", unpack: true}, "file:/b"], secrets: {A: b, S: {secret: s}}, nodeServices: {share: s}, resources: {gpu: 1}}
        b: {command: [b], inputs: ["a/*/o"], placement: {labels: [ssd], spread: even}, env: {B: c, C: {value: $C}}, retries: 2, retryDelay: 5s, when: always}
        c: {command: [sh, -ec, "x ${WEFT_ITEM}", awk, "{y}"], each: {name: i, sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}, count: 1}
      """;
  private static final String SERVICES =
      "services: {a: {jar: \"file:/a.jar\", verticle: A, config: {a: [1, {b: 2.5}]}, ports: [http], check: {http: /up, every: 2s}, instances: 2, java: 21, deploymentOptions: {instances: 2, threadingModel: WORKER, config: {c: 1}}, vertxOptions: {metricsOptions: {enabled: true}, addressResolverOptions: {servers: [a]}, haEnabled: false}}, b: {jar: \"file:/b.jar\", check: {command: [x, y]}}}";
  private static final String ADDRESSES =
      "{group: g, services: {a: {command: [x], ports: [http, {pg: 5432}], volumes: [data], instances: per-node, expose: [80, {port: 443, host: a.org, path: /a, tls: s, trustedProxies: [10.0.0.0/8, '::1']}]}, b: {command: [y], uses: [a, o/c], autoscale: 1-3, canary: 1}, c: {command: [z], ports: [p], autoscale: {min: 0, max: 8, requests: 20, cpu: 70%, idle: 5m}}}}";
  private static final String IMAGES =
      "services: {a: {image: 'python:3.13'}, b: {command: [x], image: {name: 'h.org:5000/a/b_c@sha256:%1$s', user: u, password: {secret: s}, entrypoint: [sh, -c], workdir: w}}, c: {image: {name: 'oci-archive:a/b.tar:v1', sha256: %1$s}}}"
          .formatted("a".repeat(64));
  private static final AppSpec APP = spec(SPEC.getBytes(UTF_8));
  private static final ContainerId ID = new ContainerId(1, 2);
  private static final MasterCall ASK =
      new MasterCall.AddAsk(Ask.of("a", 2, TaskSpec.DEFAULT_SIZE, APP.tasks().get(0).launch()));

  private interface Parser {
    void parse(byte[] input) throws IOException;
  }

  @TempDir Path folder;

  @Test
  void specs() {
    fuzz(
        "specs",
        Refusal.class,
        FuzzTest::spec,
        SPEC.getBytes(UTF_8),
        "tasks: {a: {command: [cat], stdin: pipe}}".getBytes(UTF_8),
        SERVICES.getBytes(UTF_8),
        ADDRESSES.getBytes(UTF_8),
        IMAGES.getBytes(UTF_8),
        Codec.encode(SpecFormat.write(APP)));
  }

  @Test
  void storedSecrets() {
    fuzz(
        "secrets",
        Refusal.class,
        input -> SecretFormat.read("input", input),
        "päss\r\n".getBytes(UTF_8));
  }

  @Test
  void framesOfASession() {
    fuzz(
        "sessions",
        IllegalArgumentException.class,
        input -> ExecFrame.decode(Buffer.buffer(input)).request(),
        "S{\"command\":[\"a\"],\"terminal\":{\"type\":\"t\",\"size\":{\"rows\":1}}}"
            .getBytes(UTF_8));
  }

  @Test
  void sizesAndDurations() {
    fuzz(
        "sizes",
        IllegalArgumentException.class,
        input -> Sizes.parse(new String(input, UTF_8)),
        "512 MiB".getBytes(UTF_8),
        "1.5g".getBytes(UTF_8));
    fuzz(
        "durations",
        IllegalArgumentException.class,
        input -> Durations.parse(new String(input, UTF_8)),
        "1h 30.5m".getBytes(UTF_8));
  }

  @Test
  void framesOfTheControlBus() {
    Frame events =
        new Frame.Events(
            "a",
            "s",
            1,
            List.of(
                new NodeEvent.FromMaster(ID, 1, ASK),
                new NodeEvent.Ended(ID, Exit.of(ExitCause.EXITED, 1, "m")),
                new NodeEvent.Checked("p", true, false),
                new NodeEvent.AlertPosted("a", PostResult.temporary("f"))));
    fuzz(
        "frames",
        IllegalArgumentException.class,
        input -> Codec.decode(input, Frame.class),
        Codec.encode(events),
        Codec.encode(
            new Frame.Orders(1, "s", 0, List.of(new NodeOrder.Stop(ID, Duration.ofSeconds(1))))));
  }

  @Test
  void framesOfAContainersLink() {
    fuzz(
        "link",
        IllegalArgumentException.class,
        input -> LinkCodec.decode(input, ToNode.class),
        LinkCodec.encode(new ToNode.FromMaster(1, ASK), ToNode.class).getBytes());
  }

  /** Half of them get checksums that fit, so that the records inside are read too. */
  @Test
  void journals() throws IOException {
    byte[] sample =
        Files.readAllBytes(
            Path.of("../core/journal/src/test/resources/io/weft/journal/version-1-group.journal"));
    fuzz(
        "journals",
        Refusal.class,
        input -> {
          Files.write(
              folder.resolve("journal"), input.length % 2 == 0 ? withChecksums(input) : input);
          UnsafeRecovery.read(new DiskFolder(folder), KEYS);
        },
        sample);
  }

  @Test
  void encryptedJournals() throws IOException {
    DiskFolder files = new DiskFolder(folder);
    UnsafeRecovery.bootstrap(files, KEYS, "rm1", STATE, Instant.EPOCH, new Random(1));
    fuzz(
        "encrypted journals",
        Refusal.class,
        input -> {
          Files.write(folder.resolve("journal"), input);
          UnsafeRecovery.read(files, KEYS);
        },
        Files.readAllBytes(folder.resolve("journal")));
  }

  @Test
  void targetsOfRequests() {
    fuzz(
        "targets",
        IllegalArgumentException.class,
        input ->
            assertThat(RequestTarget.parse(new String(input, ISO_8859_1)).path() + "/")
                .startsWith("/")
                .doesNotContain("/../"),
        "/a/./b//%2e%2E/c;d=..%2f\\e?f=/../g".getBytes(UTF_8),
        "http://host:80/a/../../b".getBytes(UTF_8));
  }

  @Test
  void backups() throws IOException {
    Path file = folder.resolve("backup");
    Backup.write(file, KEYS.current(), STATE, List.of());
    fuzz(
        "backups",
        Refusal.class,
        input -> Backup.unpack(Files.write(file, input), KEYS, folder),
        Files.readAllBytes(file));
  }

  @Test
  void bundlesOfLogs() throws IOException {
    Path file = folder.resolve("bundle");
    Path text = Files.writeString(folder.resolve("text"), "0123456789");
    LogBundle.write(
        file,
        Stream.of(LogStream.values())
            .map(stream -> new LogBundle.Log(ID, stream, 5, text, 0, 10))
            .toList());
    fuzz(
        "bundles",
        IOException.class,
        input -> {
          LogBundle.find(Files.write(file, input), ID, LogStream.STDERR);
          for (LogBundle.Log log : LogBundle.list(file)) {
            log.read(7, LogChunk.MAX_BYTES);
          }
        },
        Files.readAllBytes(file));
  }

  @Test
  void archives() throws IOException {
    Path zip = folder.resolve("zip");
    Files.writeString(
        Files.createDirectories(folder.resolve("in/deep")).resolve("file"), "content ".repeat(50));
    Zips.pack(folder, List.of("in"), zip);
    fuzz(
        "archives",
        LaunchFailure.class,
        input -> {
          Disk.deleteTree(folder.resolve("out"));
          Archive.unpack(Files.write(zip, input), folder.resolve("out"), Sizes.MIB, () -> true);
        },
        Files.readAllBytes(zip));
  }

  private static void fuzz(
      String what, Class<? extends Exception> refusal, Parser parser, byte[]... samples) {
    Random random = Seeded.random("fuzzing " + what);
    int refused = 0;
    for (byte[] sample : samples) {
      assertThat(catchThrowable(() -> parser.parse(sample))).as("the sample itself").isNull();
    }
    for (int round = 0; round < ROUNDS; round++) {
      byte[] input = mutated(samples[random.nextInt(samples.length)], random);
      long cpuNanos = THREAD.getCurrentThreadCpuTime();
      long allocated = THREAD.getCurrentThreadAllocatedBytes();
      Throwable thrown = catchThrowable(() -> parser.parse(input));
      String place = what + ", round " + round;
      assertThat(THREAD.getCurrentThreadCpuTime() - cpuNanos).as(place).isLessThan(MAX_CPU_NANOS);
      assertThat(THREAD.getCurrentThreadAllocatedBytes() - allocated)
          .as(place)
          .isLessThan(MAX_ALLOCATED_BYTES);
      if (thrown != null) {
        assertThat(thrown).as(place).isInstanceOf(refusal).message().isNotBlank();
        refused++;
      }
    }
    assertThat(refused).as("%s: refusals in %d rounds", what, ROUNDS).isPositive();
  }

  private static byte[] mutated(byte[] sample, Random random) {
    // In this charset, each byte is one character.
    StringBuilder bytes = new StringBuilder(new String(sample, ISO_8859_1));
    for (int changes = 1 + random.nextInt(3); changes > 0 && !bytes.isEmpty(); changes--) {
      int at = random.nextInt(bytes.length());
      int end = Math.min(bytes.length(), at + 1 + random.nextInt(12));
      Matcher word = Pattern.compile("\"[^\"]*+\"(?!:)|\\w++(?![\\w\"]?:)").matcher(bytes);
      switch (random.nextInt(7)) {
        case 0 -> bytes.setCharAt(at, (char) random.nextInt(256));
        case 1 -> bytes.setCharAt(at, (char) (bytes.charAt(at) ^ (1 << random.nextInt(8))));
        case 2 -> bytes.delete(at, random.nextInt(4) == 0 ? bytes.length() : end);
        case 3 -> bytes.insert(random.nextInt(bytes.length()), bytes.substring(at, end));
        case 4 -> bytes.replace(at, end, "\u007f" + "\u00ff".repeat(end - at - 1));
        default -> {
          if (word.find(at)) {
            bytes.replace(
                word.start(),
                word.end(),
                new String(
                    AWKWARD.get(random.nextInt(AWKWARD.size())).getBytes(UTF_8), ISO_8859_1));
          }
        }
      }
    }
    return bytes.toString().getBytes(ISO_8859_1);
  }

  /** Frames each JSON array of records that can still be made out anew. */
  private static byte[] withChecksums(byte[] journal) {
    Buffer framed = Buffer.buffer().appendBytes(journal, 0, Math.min(12, journal.length));
    Pattern.compile("\\[\\{\"type\"[^\\x00]*}]")
        .matcher(new String(journal, ISO_8859_1))
        .results()
        .forEach(
            found -> {
              byte[] payload = found.group().getBytes(ISO_8859_1);
              Buffer head = Buffer.buffer().appendInt(payload.length).appendInt(checksum(payload));
              framed.appendBuffer(head).appendInt(checksum(head.getBytes())).appendBytes(payload);
            });
    return framed.getBytes();
  }

  private static int checksum(byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  private static AppSpec spec(byte[] text) {
    return SpecFormat.readUploaded(Documents.parse("spec.yaml", text));
  }
}
