package io.weft.nm.launch;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.ContainerId;
import io.weft.api.HealthCheck;
import io.weft.api.Launch;
import io.weft.api.Stdin;
import io.weft.nm.isolation.Cgroups;
import io.weft.nm.isolation.ResourceGroup;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.logs.ReaderLeases;
import io.weft.nm.sandbox.Sandbox;
import io.weft.nm.sandbox.SandboxSettings;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.BootId;
import io.weft.nm.store.ContainerRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.store.NodeStore;
import io.weft.nm.users.Account;
import io.weft.protocol.Blob;
import io.weft.protocol.Grant;
import io.weft.protocol.Jdk;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.logs.LogStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/** Starts a node's containers, each as a new process or on a spare JVM. These calls block. */
public final class Launcher implements Closeable {
  /**
   * A process that has just been started.
   *
   * @param exited completes with its supervisor's exit, or fails if the spawner ends first
   */
  public record Launched(ContainerProcess process, CompletableFuture<?> exited, LaunchInfo info) {}

  /** Each launch holds the read lock, and {@link #close} takes the write lock. */
  private final ReadWriteLock closing = new ReentrantReadWriteLock();

  private final NodeStore store;
  private final NodeFolder folder;
  private final Cgroups root;
  private final Spawner spawner;
  private final SpareJvms spares;
  private final Jdks jdks;
  private boolean closed;

  @SuppressWarnings("NullAway.Init") // Set before the first launch.
  private volatile Sandboxes sandboxes;

  public Launcher(NodeStore store, Cgroups root, boolean dropsRoot, long spareJvmBytes, Jdks jdks) {
    this.jdks = jdks;
    this.store = store;
    this.folder = store.folder();
    this.root = root;
    this.spawner = new Spawner(folder, dropsRoot);
    this.spares =
        new SpareJvms(
            spareJvmBytes, (id, kind) -> SpareJvm.start(id, kind, store, root, spawner, sandboxes));
  }

  /** Call this before the first launch. */
  public Sandboxes open(SandboxSettings settings, Path settingsFile) throws IOException {
    sandboxes = SandboxTrial.run(settings, settingsFile, folder, jdks);
    return sandboxes;
  }

  public Launched launch(LaunchContext context, ResourceGroup.Limits limits) throws IOException {
    closing.readLock().lock();
    try {
      if (closed) {
        throw new LaunchInterrupted("its node is stopping");
      }
      return launchWhileOpen(context, limits);
    } finally {
      closing.readLock().unlock();
    }
  }

  /**
   * Waits for the launches that are under way, so that the next NodeManager finds each container
   * either running or not begun. Containers keep running.
   */
  @Override
  public void close() throws IOException {
    closing.writeLock().lock();
    try (spawner) {
      closed = true;
      spares.close();
    } finally {
      closing.writeLock().unlock();
    }
  }

  private Launched launchWhileOpen(LaunchContext context, ResourceGroup.Limits limits)
      throws IOException {
    Path workDir = folder.workDir(context.grant().id());
    Account account = context.owner().account();
    if (account != null) {
      account.giveFile(NodeFolder.tempDirBeside(workDir), "rwx------");
    }
    Map<String, String> env = Environment.of(context, workDir);
    env.putAll(sandboxes.variables(context.owner().devices()));
    Launch launch = context.work().launch();
    Jdk jdk =
        jdks.atLeast(launch.minJava())
            .orElseThrow(() -> new LaunchFailure("its node has no Java " + launch.minJava()));
    if (launch.verticle() == null) {
      if (launch.minJava() > 0 && context.image() == null) {
        env.putIfAbsent("JAVA_HOME", jdk.home());
        env.merge("PATH", jdk.home() + "/bin", (path, bin) -> bin + ":" + path);
      }
      return spawn(context, limits, Environment.command(context, env), env, new byte[0]);
    }
    VerticleLaunch verticle =
        new VerticleLaunch(folder, context, launch.verticle(), env, jdk, jdks);
    VerticleLaunch.createTerminationFile(folder.containerDir(context.grant().id()), account);
    Optional<SpareJvm.Kind> kind =
        verticle.suitsSpareJvm() && SandboxNeeds.of(context, folder).arePlain()
            ? Optional.of(SpareJvm.Kind.of(context, limits, env))
            : Optional.empty();
    SpareJvm spare = kind.flatMap(spares::take).orElse(null);
    if (spare == null) {
      return spawn(context, limits, verticle.command(), env, verticle.boot(false));
    }
    return start(
        context, spare.id(), group -> spare.assignTo(context.grant(), env, verticle.boot(true)));
  }

  private Launched spawn(
      LaunchContext context,
      ResourceGroup.Limits limits,
      List<String> command,
      Map<String, String> env,
      byte[] input)
      throws IOException {
    Grant grant = context.grant();
    Account account = context.owner().account();
    InstanceSetup setup = context.setup();
    Sandbox sandbox = sandboxes.prepare(SandboxNeeds.of(context, folder));
    ImageLaunch image = ImageLaunch.of(context);
    Path start =
        image == null ? folder.workDir(grant.id()) : image.folder(folder.workDir(grant.id()));
    Environment.requireRunnable(command.get(0), start, env, sandbox);
    if (account != null) {
      account.giveFile(folder.workDir(grant.id()), "rwx------");
    }
    Spawner.Program program =
        account != null && ProxyLaunch.isProxy(context.work())
            ? new Spawner.Program(account.listeningCommand(command), env, null, null)
            : new Spawner.Program(command, env, account, setup == null ? null : setup.lease());
    Stdin stdin = context.work().launch().stdin();
    Spawner.Streams streams =
        new Spawner.Streams(
            Path.of("/dev/null"),
            new Blob(input),
            stdin == null
                ? null
                : new Spawner.Feed(
                    stdin, ReaderLeases.folderOf(folder.logs(), grant.app()), StdinPipe.GRACE),
            folder.log(grant.app(), grant.id(), LogStream.STDOUT).path(),
            folder.log(grant.app(), grant.id(), LogStream.STDERR).path());
    // The supervisor of a root node's proxy would run commands as root.
    Spawner.Exec exec =
        ProxyLaunch.isProxy(context.work()) ? null : execOf(context.work().launch(), env);
    return start(
        context,
        null,
        group -> {
          group.create(limits);
          return spawner.spawn(
              grant.id(),
              program.with(exec),
              streams,
              new Spawner.Place(group.attachFiles(), sandbox, start));
        });
  }

  private static Spawner.Exec execOf(Launch launch, Map<String, String> env) throws LaunchFailure {
    HealthCheck check = launch.serving() == null ? null : launch.serving().check();
    return check == null || !check.runsCommand()
        ? Spawner.Exec.WITHOUT_CHECK
        : new Spawner.Exec(
            new Placeholders(env).command(check.command(), launch),
            Secrets.valuesIn(launch),
            false);
  }

  private Launched start(
      LaunchContext context, @Nullable ContainerId spare, ContainerProcess.Starter starter)
      throws IOException {
    Grant grant = context.grant();
    Launch launch = context.work().launch();
    ContainerRecord fresh =
        new ContainerRecord(
            NodeFolder.VERSION,
            context.owner(),
            spare,
            root.child(requireNonNullElse(spare, grant.id()).toString()),
            grant.resources().memoryBytes(),
            System.currentTimeMillis(),
            BootId.CURRENT,
            launch.timeout(),
            context.setup() == null ? null : context.setup().record(),
            launch.taskFiles(),
            context.image() == null
                ? null
                : StopSignal.parse(context.image().config().stopSignal()),
            null,
            null);
    ContainerProcess process = new ContainerProcess(folder, grant.id(), fresh, store.processes());
    return new Launched(process, process.launch(starter), process.info());
  }
}
