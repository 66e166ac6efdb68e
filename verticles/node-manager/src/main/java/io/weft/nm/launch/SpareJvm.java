package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Programs;
import io.weft.container.SpareMain;
import io.weft.nm.isolation.Cgroups;
import io.weft.nm.isolation.ResourceGroup;
import io.weft.nm.jvm.JvmCommand;
import io.weft.nm.sandbox.Sandbox;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.store.NodeStore;
import io.weft.nm.users.Account;
import io.weft.protocol.Grant;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A JVM that is started before a verticle needs it, under an id of its own and as the user that it
 * is meant for. The JVM waits on its standard input, so it ends with this NodeManager. These calls
 * block.
 */
final class SpareJvm {
  private static final Logger LOG = LoggerFactory.getLogger(SpareJvm.class);
  private static final Duration MKFIFO_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration HANDOVER_WAIT = Duration.ofSeconds(1);

  /**
   * Everything that cannot be changed in a running JVM. A verticle can only use a spare of its own
   * kind.
   */
  record Kind(
      String user,
      @Nullable Account account,
      ResourceGroup.Limits limits,
      Map<String, String> env,
      boolean tls) {
    static Kind of(LaunchContext context, ResourceGroup.Limits limits, Map<String, String> env) {
      Map<String, String> shared = new TreeMap<>(env);
      shared.keySet().removeIf(Environment::differsByContainer);
      ContainerOwner owner = context.owner();
      boolean tls = requireNonNull(context.setup()).tls() != null;
      return new Kind(owner.user(), owner.account(), limits, shared, tls);
    }

    long memoryBytes() {
      return limits.size().memoryBytes();
    }
  }

  private final ContainerId id;
  private final Kind kind;
  private final NodeStore store;
  private final NodeFolder folder;
  private final ResourceGroup group;
  private final RandomAccessFile input;
  private CompletableFuture<Void> exited = new CompletableFuture<>();

  private SpareJvm(ContainerId id, Kind kind, NodeStore store, Cgroups root) throws IOException {
    this.id = id;
    this.kind = kind;
    this.store = store;
    this.folder = store.folder();
    this.group =
        root.child(id.toString()).group(folder.workDir(id), kind.memoryBytes(), store.processes());
    Programs.Result made =
        Programs.run(List.of(Programs.named("mkfifo"), file("stdin").toString()), MKFIFO_TIMEOUT);
    if (made.code() != 0) {
      throw new IOException(made.output().strip());
    }
    // If the FIFO were opened for writing only, the call would block until a reader came.
    this.input = new RandomAccessFile(file("stdin").toFile(), "rw");
  }

  static SpareJvm start(
      ContainerId id,
      Kind kind,
      NodeStore store,
      Cgroups root,
      Spawner spawner,
      Sandboxes sandboxes)
      throws IOException {
    SpareJvm spare = null;
    try {
      store.folder().createFor(id);
      spare = new SpareJvm(id, kind, store, root);
      spare.spawn(spawner, sandboxes);
      return spare;
    } catch (IOException e) {
      if (spare != null) {
        spare.destroy();
      }
      store.forget(id);
      throw e;
    }
  }

  ContainerId id() {
    return id;
  }

  Kind kind() {
    return kind;
  }

  boolean isAlive() {
    return !exited.isDone();
  }

  /**
   * Turns the spare into a container: the JVM gets the container's files, variables and boot
   * record, and the container gets the JVM's status file and logs. Returns the supervisor's exit.
   */
  CompletableFuture<Void> assignTo(Grant grant, Map<String, String> env, byte[] boot)
      throws IOException {
    try (input) {
      takeOverFolder(grant.id());
      for (LogStream stream : LogStream.values()) {
        Files.move(file(stream.toString()), folder.log(grant.app(), grant.id(), stream).path());
      }
      Files.move(folder.status(id), folder.status(grant.id()));

      Properties variables = new Properties();
      env.keySet().stream()
          .filter(Environment::differsByContainer)
          .forEach(name -> variables.put(name, env.get(name)));
      assignSupervisor(grant.id(), variables);
      byte[] handover = SpareMain.handover(variables, boot);

      // Once this is the node's only end of the FIFO, a write fails if the JVM has died.
      OutputStream pipe = Files.newOutputStream(file("stdin"), StandardOpenOption.WRITE);
      try {
        store.forget(id);
        // The JVM remembers the path of its working directory.
        Files.createSymbolicLink(folder.containerDir(id), folder.containerDir(grant.id()));
      } catch (IOException e) {
        pipe.close();
        throw e;
      }
      send(handover, pipe);
    }
    return exited;
  }

  /**
   * A sandbox holds its folders themselves and not their paths. So the container's files move into
   * the spare's folders, and those take the container's name.
   */
  private void takeOverFolder(ContainerId container) throws IOException {
    for (Path file : Disk.list(folder.workDir(container))) {
      Files.move(
          file, folder.workDir(id).resolve(file.getFileName()), StandardCopyOption.ATOMIC_MOVE);
    }
    Disk.deleteTree(folder.containerDir(container));
    Files.move(folder.containerDir(id), folder.containerDir(container));
    Long init = SupervisorStatus.read(folder.status(id)).initPid();
    if (init != null) {
      Files.move(folder.sandboxDir(id), folder.sandboxDir(container));
      // Inside, the folder keeps the spare's name.
      Files.createSymbolicLink(
          Path.of("/proc/" + init + "/root" + folder.containerDir(container)),
          folder.containerDir(id));
    }
  }

  /** Lets the supervisor run commands as the container's, if it had room for its socket. */
  private void assignSupervisor(ContainerId container, Properties variables) throws IOException {
    Path socket = file(ContainerExec.SOCKET);
    if (Files.notExists(socket)) {
      return;
    }
    List<String> fields = new ArrayList<>(List.of("dir=" + folder.workDir(container)));
    variables.forEach((name, value) -> fields.add("env=" + name + "=" + value));
    Files.move(socket, folder.stateDir(container).resolve(ContainerExec.SOCKET));
    send(
        Spawner.encode(fields).getBytes(),
        Channels.newOutputStream(
            UnixSockets.connect(folder.stateDir(container), ContainerExec.SOCKET)));
  }

  /**
   * A write of more than the pipe holds blocks until it is read, which a frozen process never does.
   * So a thread of its own writes, and the launch waits only briefly for that thread.
   */
  private void send(byte[] handover, OutputStream pipe) {
    Thread writer =
        new Thread(
            () -> {
              try (pipe) {
                pipe.write(handover);
              } catch (IOException e) {
                LOG.warn("the spare JVM {} did not take its verticle: {}", id, IoErrors.cause(e));
              }
            },
            "weft-handover");
    writer.setDaemon(true);
    writer.start();
    try {
      writer.join(HANDOVER_WAIT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  void destroy() throws IOException {
    input.close();
    group.destroy();
    store.forget(id);
  }

  private void spawn(Spawner spawner, Sandboxes sandboxes) throws IOException {
    Path workDir = folder.workDir(id);
    if (kind.account() != null) {
      kind.account().giveFile(workDir, "rwx------");
      kind.account().giveFile(NodeFolder.tempDirBeside(workDir), "rwx------");
    }
    Map<String, String> env = new TreeMap<>(kind.env());
    env.putAll(Environment.pathVariables(workDir));
    input.write(SpareMain.warmup(VerticleLaunch.warmupConfig(kind.tls())));
    VerticleLaunch.createTerminationFile(folder.containerDir(id), kind.account());
    Sandbox sandbox = sandboxes.prepare(Sandboxes.Needs.plain(id, kind.account()));
    group.create(kind.limits());
    exited =
        spawner.spawn(
            id,
            new Spawner.Program(
                JvmCommand.ofSpare(kind.memoryBytes(), workDir, kind.tls()),
                env,
                kind.account(),
                null,
                Spawner.Exec.OF_SPARE),
            new Spawner.Streams(file("stdin"), file("stdout"), file("stderr")),
            new Spawner.Place(group.attachFiles(), sandbox, workDir));
  }

  private Path file(String name) {
    return folder.stateDir(id).resolve(name);
  }
}
