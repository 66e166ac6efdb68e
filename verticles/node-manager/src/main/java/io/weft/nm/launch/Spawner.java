package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.weft.agent.Leases;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Stdin;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Programs;
import io.weft.nm.sandbox.Sandbox;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Blob;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Controls {@code spawner.pl}, the one process through which a node starts its containers. A JVM
 * cannot fork, and a launch through a shell and its tools would cost several execs. Through the
 * spawner, a launch costs only the task's own exec. The spawner starts with the first launch, and
 * again if it has died. Running containers do not depend on the spawner.
 */
public final class Spawner implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(Spawner.class);
  private static final long REPLY_TIMEOUT_SECONDS = 60;
  private static final int LAST_CODE_WITHOUT_SIGNAL = 128;

  /**
   * A supervisor's title overwrites the spawner's arguments, which must be long enough to hold the
   * title.
   */
  private static final int TITLE_PADDING = 128;

  /**
   * The files that a supervisor opens. The supervisor creates {@code stdout} and {@code stderr}.
   *
   * @param input unless it is empty, the process reads it from a pipe, in place of {@code stdin}
   * @param feed null unless a client streams the process's input
   */
  record Streams(Path stdin, Blob input, @Nullable Feed feed, Path stdout, Path stderr) {
    Streams(Path stdin, Path stdout, Path stderr) {
      this(stdin, new Blob(new byte[0]), null, stdout, stderr);
    }
  }

  /**
   * Input that comes through {@link StdinPipe}, or for a terminal through an {@link ExecSession}.
   *
   * @param reader the folder that exists for as long as the client is attached
   * @param grace how long the client may then be away
   */
  record Feed(Stdin kind, Path reader, Duration grace) {}

  /**
   * What runs in a container.
   *
   * @param account null for the NodeManager's user
   * @param lease the container's lease, or null if it needs no lease
   * @param exec null if no further command runs in the container
   */
  record Program(
      List<String> command,
      Map<String, String> env,
      @Nullable Account account,
      Leases.@Nullable Lease lease,
      @Nullable Exec exec) {
    Program(
        List<String> command,
        Map<String, String> env,
        @Nullable Account account,
        Leases.@Nullable Lease lease) {
      this(command, env, account, lease, null);
    }

    Program with(@Nullable Exec newExec) {
      return new Program(command, env, account, lease, newExec);
    }
  }

  /**
   * Where a container's process starts.
   *
   * @param attachFiles the files through which it enters its cgroups
   * @param folder its current folder, as the sandbox shows it
   */
  record Place(List<Path> attachFiles, Sandbox sandbox, Path folder) {}

  /**
   * What a supervisor keeps in its memory, to run further commands for {@link ContainerExec}.
   *
   * @param check the command of the container's check, or nothing
   * @param secrets the values to hide in the check's output
   * @param spare whether the container is a spare JVM, whose supervisor awaits an assignment
   */
  record Exec(List<String> check, List<String> secrets, boolean spare) {
    static final Exec WITHOUT_CHECK = new Exec(List.of(), List.of(), false);
    static final Exec OF_SPARE = new Exec(List.of(), List.of(), true);
  }

  /**
   * The replies to one request. The first reply is a reading of the clock, or says that the process
   * has started.
   */
  private record PendingReply(CompletableFuture<String> answered, CompletableFuture<Void> ended) {}

  private record Connection(Process process, Map<String, PendingReply> pending) {}

  private final NodeFolder folder;
  private final boolean dropsRoot;
  private @Nullable Connection connection;

  Spawner(NodeFolder folder, boolean dropsRoot) {
    this.folder = folder;
    this.dropsRoot = dropsRoot;
  }

  /** Refuses a host that has no Perl. */
  private static Path requirePerl() {
    return Programs.find("perl")
        .orElseThrow(
            () ->
                Refusal.failed(
                    "containers are started through /usr/bin/perl; install your system's smallest Perl, such as perl-base"));
  }

  /**
   * Returns the path of Perl. Refuses a host that has no Perl, or whose Perl cannot load the
   * modules that the scripts need. This blocks.
   */
  public static Path tryPerl() {
    Path perl = requirePerl();
    try {
      Programs.require(
          List.of(perl.toString(), "-Mstrict", "-Mwarnings", "-MPOSIX", "-MSocket", "-e", "1"));
      return perl;
    } catch (IOException e) {
      throw Refusal.failed(
          "containers cannot be started through %s (%s); install Perl's POSIX and Socket modules"
              .formatted(perl, IoErrors.describe(e)));
    }
  }

  /** Writes the scripts into the data folder. Call this before the first launch. */
  static void install(NodeFolder folder) throws IOException {
    for (String name :
        List.of(
            "spawner.pl",
            "sandbox.pl",
            "output.pl",
            "exec.pl",
            "session.pl",
            "terminal.pl",
            "stdin.pl",
            "console.pl")) {
      try (InputStream script = requireNonNull(Spawner.class.getResourceAsStream(name))) {
        byte[] content = script.readAllBytes();
        Path file = folder.spawnerScript().resolveSibling(name);
        // A node must also start on a full disk, where nothing can be written.
        if (!Files.exists(file) || !Arrays.equals(Files.readAllBytes(file), content)) {
          Disk.replace(file, content);
        }
      }
    }
  }

  /**
   * Returns once the process has entered its cgroups or has failed to. The result completes when
   * its supervisor has ended, and fails if the spawner ends first.
   */
  CompletableFuture<Void> spawn(ContainerId id, Program program, Streams streams, Place place)
      throws IOException {
    return sendAndWait(id, request(id, program, streams, place)).ended();
  }

  @Override
  public synchronized void close() throws IOException {
    if (connection != null) {
      connection.process().getOutputStream().close();
    }
  }

  /** Returns once the first reply has come. */
  private PendingReply sendAndWait(ContainerId id, List<String> request) throws IOException {
    PendingReply pending = new PendingReply(new CompletableFuture<>(), new CompletableFuture<>());
    send(id, pending, request);
    try {
      pending.answered().get(REPLY_TIMEOUT_SECONDS, TimeUnit.SECONDS);
      return pending;
    } catch (ExecutionException e) {
      throw (IOException) requireNonNull(e.getCause());
    } catch (TimeoutException e) {
      throw new IOException("the node's spawner does not answer", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LaunchInterrupted("its node is stopping");
    }
  }

  /**
   * The end of a lease on the spawner's clock, so that no delay of the request can lengthen the
   * lease. The clock is read before the lease, which can only make the result too early.
   */
  private long endMillis(ContainerId id, Leases.Lease lease) throws IOException {
    String clock = sendAndWait(id, List.of("id=" + id, "clock=1")).answered().join();
    return Long.parseLong(clock) + lease.remaining().toMillis();
  }

  /** Encodes {@code NAME=VALUE} fields as the spawner and its supervisors read them. */
  static Buffer encode(List<String> fields) {
    Buffer body = Buffer.buffer();
    fields.forEach(field -> body.appendString(field + "\0"));
    return Buffer.buffer(body.length() + "\n").appendBuffer(body);
  }

  static String seconds(long millis) {
    return BigDecimal.valueOf(millis, 3).toPlainString();
  }

  private List<String> request(ContainerId id, Program program, Streams streams, Place place)
      throws IOException {
    List<String> fields = new ArrayList<>();
    BiConsumer<String, Object> field = (name, value) -> fields.add(name + "=" + value);
    field.accept("id", id);
    field.accept("dir", place.folder());
    field.accept("status", folder.status(id));
    field.accept("stdin", streams.stdin());
    field.accept("input", HexFormat.of().formatHex(streams.input().bytes()));
    field.accept("stdout", streams.stdout());
    field.accept("stderr", streams.stderr());
    if (streams.feed() != null && streams.feed().kind() == Stdin.TERMINAL) {
      field.accept("console", 1);
    } else if (streams.feed() != null) {
      field.accept("feed", folder.stateDir(id).resolve(StdinPipe.SOCKET));
      field.accept("kind", streams.feed().kind());
      field.accept("reader", streams.feed().reader());
      field.accept("grace", seconds(streams.feed().grace().toMillis()));
    }
    place.attachFiles().forEach(file -> field.accept("attach", file));
    place.sandbox().command().forEach(word -> field.accept("bwrap", word));
    field.accept("root", place.sandbox().root());
    if (program.account() != null) {
      field.accept("uid", program.account().uid());
      field.accept("gid", program.account().gid());
      field.accept("groups", program.account().groupList(" "));
    }
    if (program.lease() != null) {
      field.accept("lease", seconds(program.lease().length().toMillis()));
      field.accept("lease_end", seconds(endMillis(id, program.lease())));
    }
    if (program.exec() != null) {
      field.accept("exec", folder.stateDir(id).resolve(ContainerExec.SOCKET));
      program.exec().check().forEach(argument -> field.accept("check", argument));
      program.exec().secrets().forEach(value -> field.accept("secret", value));
      field.accept("spare", program.exec().spare() ? 1 : 0);
    }
    program.env().forEach((name, value) -> field.accept("env", name + "=" + value));
    program.command().forEach(argument -> field.accept("arg", argument));
    return fields;
  }

  private synchronized void send(ContainerId id, PendingReply pending, List<String> request)
      throws IOException {
    if (connection == null || !connection.process().isAlive()) {
      connection = connect();
    }
    connection.pending().put(id.toString(), pending);
    OutputStream requests = connection.process().getOutputStream();
    try {
      requests.write(encode(request).getBytes());
      requests.flush();
    } catch (IOException hasEnded) {
      fail(pending, endOf(connection.process()));
    }
  }

  private Connection connect() throws IOException {
    List<String> command = new ArrayList<>(dropsRoot ? Account.noNewPrivileges() : List.of());
    command.addAll(
        List.of(
            requirePerl().toString(),
            folder.spawnerScript().toString(),
            " ".repeat(TITLE_PADDING)));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
    builder.environment().clear();
    Connection fresh = new Connection(builder.start(), new ConcurrentHashMap<>());
    Thread listener = new Thread(() -> readReplies(fresh), "weft-spawner");
    listener.setDaemon(true);
    listener.start();
    return fresh;
  }

  private static void readReplies(Connection connection) {
    try (BufferedReader replies = connection.process().inputReader(UTF_8)) {
      for (String line = replies.readLine(); line != null; line = replies.readLine()) {
        onReply(line, connection.pending());
      }
    } catch (IOException e) {
      LOG.warn("cannot hear the spawner: {}", IoErrors.describe(e));
    }
    // Once the spawner is gone, no further request can be sent to it.
    IOException cause = endOf(connection.process());
    connection.pending().values().forEach(pending -> fail(pending, cause));
  }

  /** If a signal ended the spawner, its pending launches count as interrupted and not as failed. */
  private static IOException endOf(Process spawner) {
    return spawner.destroyForcibly().onExit().join().exitValue() > LAST_CODE_WITHOUT_SIGNAL
        ? new LaunchInterrupted("its node's spawner was killed")
        : new IOException("the node's spawner has ended");
  }

  private static void onReply(String line, Map<String, PendingReply> all) {
    String[] parts = line.split(" ", 2);
    PendingReply pending = parts.length == 2 ? all.get(parts[0]) : null;
    if (pending == null) {
      LOG.warn("the spawner says: {}", line);
    } else if (parts[1].equals("started")) {
      pending.answered().complete("");
    } else if (parts[1].startsWith("clock ")) {
      all.remove(parts[0]);
      pending.answered().complete(parts[1].substring("clock ".length()));
    } else if (parts[1].equals("ended")) {
      all.remove(parts[0]);
      pending.answered().complete("");
      pending.ended().complete(null);
    } else {
      all.remove(parts[0]);
      fail(pending, new IOException(parts[1]));
    }
  }

  private static void fail(PendingReply pending, IOException cause) {
    pending.answered().completeExceptionally(cause);
    pending.ended().completeExceptionally(cause);
  }
}
