package io.weft.nm.process;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.api.Usage;
import io.weft.nm.isolation.ProcessTable;
import io.weft.nm.isolation.Sandbox;
import io.weft.nm.users.Account;
import io.weft.nm.users.Custody;
import io.weft.protocol.LogStream;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One container's processes, from launch or adoption to the last one's end. */
public final class ContainerProcess {
  private final NodeFolder folder;
  private final ContainerId id;
  private final Occupant occupant;
  private final TaskFiles files;
  private final Sandbox sandbox;
  private final Supervisor supervisor;
  private ContainerRecord record;
  private @Nullable Long supervisorPid;
  private @Nullable ProcessHandle watchdog;
  private @Nullable Long pid;
  private Sandbox.Sample latest = new Sandbox.Sample(0, 0, 0, false);

  ContainerProcess(
      NodeFolder folder, ContainerId id, ContainerRecord record, ProcessTable processes) {
    this.folder = folder;
    this.id = id;
    this.record = record;
    this.occupant = record.occupant();
    this.files = requireNonNullElse(record.files(), TaskFiles.NONE);
    this.supervisor = new Supervisor(folder.status(bornAs()).toString());
    this.sandbox =
        record.cgroups().sandbox(folder.workDir(bornAs()), record.memoryLimitBytes(), processes);
  }

  interface Start {
    /** Returns the supervisor's exit. */
    CompletableFuture<?> in(Sandbox sandbox) throws IOException;
  }

  /**
   * How the process stood when it was launched or adopted.
   *
   * @param folder what holds its working directory
   * @param account what it runs as, or null for the NodeManager's user
   * @param pid the user's process, or null if the supervisor could not start one
   * @param timeout how long it may run from {@code startedAtMillis}
   * @param stopping whether an earlier NodeManager had begun to stop it
   * @param instance how it serves, if it does
   * @param watchdog what kills it unless its lease is renewed, if it has one
   */
  public record Facts(
      ContainerId id,
      Path folder,
      @Nullable Account account,
      @Nullable Long pid,
      long startedAtMillis,
      @Nullable Duration timeout,
      boolean stopping,
      @Nullable InstanceRecord instance,
      @Nullable ProcessHandle watchdog) {}

  public synchronized Facts facts() {
    return new Facts(
        id,
        folder.porch(id),
        occupant.account(),
        pid,
        record.startedAtMillis(),
        record.timeout(),
        record.verdict() != null,
        record.instance(),
        watchdog);
  }

  public ContainerId id() {
    return id;
  }

  public Occupant occupant() {
    return occupant;
  }

  /** Call it after the end, and before the node reads anything in the working directory. */
  public void takeBackFiles() throws IOException {
    if (occupant.account() != null) {
      Custody.takeBack(folder.workDir(id), occupant.account());
    }
  }

  public void rotateLogs(long maxBytes) throws IOException {
    for (LogStream stream : LogStream.values()) {
      folder.log(occupant.app(), id, stream).rotate(maxBytes);
    }
  }

  public TaskFiles files() {
    return files;
  }

  /** Its own id, or that of the spare JVM that it took over. */
  synchronized ContainerId bornAs() {
    return requireNonNullElse(record.spare(), id);
  }

  /** Returns the supervisor's exit. If it throws, no process is left. */
  synchronized CompletableFuture<?> launch(Start start) throws IOException {
    try {
      record.save(folder.containerRecord(id));
      CompletableFuture<?> exited = start.in(sandbox);
      superviseThrough(readStatus().supervisorPid());
      return exited;
    } catch (IOException e) {
      sandbox.destroy();
      throw e;
    }
  }

  /** Finds what an earlier NodeManager launched. Returns false if that one never got so far. */
  synchronized boolean adopt() throws IOException {
    SupervisorStatus status = readStatus();
    superviseThrough(supervisor.find(status.supervisorPid()).map(ProcessHandle::pid).orElse(null));
    if (supervisorPid == null
        && !status.leaseLapsed()
        && record.exit() == null
        && readStatus().exitCode() == null) {
      setVerdict(
          Exit.of(
              ExitCause.NODE_LOST,
              Exit.CODE_KILLED,
              "was ended while its NodeManager was down, as by a reboot"));
    }
    return status.supervisorPid() != null;
  }

  public synchronized boolean isSupervised() {
    return supervisor.find(supervisorPid).isPresent();
  }

  public synchronized boolean hasMembers() throws IOException {
    return !sandbox.members().isEmpty();
  }

  /** Tries once more, without waiting. */
  public synchronized boolean outlivesKill() throws IOException {
    sandbox.kill();
    return hasMembers();
  }

  public synchronized String describeSurvivors() throws IOException {
    List<Long> pids = sandbox.members().stream().map(ProcessHandle::pid).sorted().limit(5).toList();
    return pids.isEmpty()
        ? "the kernel does not let its cgroup go"
        : "SIGKILL does not end "
            + (pids.size() == 1 ? "the process " + pids.get(0) : "the processes " + pids)
            + ", as when a disk or a device hangs";
  }

  synchronized List<ProcessHandle> members() throws IOException {
    return sandbox.members();
  }

  /** Measures memory and cpu. When one process runs out of memory, the others go too. */
  public synchronized void measure() throws IOException {
    Sandbox.Sample now = sandbox.sample();
    long peak =
        Math.max(latest.peakMemoryBytes(), Math.max(now.peakMemoryBytes(), now.memoryBytes()));
    latest =
        new Sandbox.Sample(
            now.memoryBytes(),
            peak,
            Math.max(latest.cpuMillis(), now.cpuMillis()),
            now.outOfMemory());
    if (now.outOfMemory()) {
      setVerdict(Exit.of(ExitCause.OUT_OF_MEMORY, Exit.CODE_KILLED, ""));
      sandbox.kill();
    }
  }

  /** The last measurement, with the logs' lengths as they are now. */
  public synchronized Usage usage() {
    return new Usage(
        latest.memoryBytes(),
        latest.peakMemoryBytes(),
        latest.cpuMillis(),
        length(LogStream.STDOUT),
        length(LogStream.STDERR));
  }

  /** Settles how it will be reported, whatever code it exits with from here on. */
  public synchronized void condemn(Exit verdict) throws IOException {
    measure();
    // A process that has already exited keeps its own code, even if its deadline has since passed.
    if (isSupervised()) {
      setVerdict(verdict);
    }
  }

  /** Sends SIGTERM to every process. */
  public synchronized void terminate() throws IOException {
    sandbox.members().forEach(ProcessHandle::destroy);
  }

  public synchronized void kill() throws IOException {
    readStatus();
    sandbox.kill();
    supervisor.awaitEnd(supervisorPid);
  }

  /** Ends whatever the main process left behind. Returns nothing while a process will not die. */
  public synchronized Optional<Exit> finish() throws IOException {
    SupervisorStatus status = readStatus();
    if (record.exit() == null) {
      measure();
      save(record.with(record.verdict(), explain(status)));
    }
    if (!sandbox.destroy()) {
      return Optional.empty();
    }
    Optional.ofNullable(watchdog).ifPresent(ProcessHandle::destroyForcibly);
    if (status.exitCode() == null || status.copierPid() != null) {
      supervisor.awaitEnd(supervisorPid);
      supervisor.awaitEnd(readStatus().copierPid());
      status = readStatus();
    }
    if (record.spare() != null) {
      Files.deleteIfExists(folder.porch(record.spare()));
    }
    Exit exit = requireNonNull(record.exit());
    Usage last = exit.usage();
    Usage usage =
        new Usage(
            0,
            last.peakMemoryBytes(),
            last.cpuMillis(),
            length(LogStream.STDOUT),
            length(LogStream.STDERR));
    String gap =
        status.lostOutput() ? ", and its node's disk had no room for some of its output" : "";
    return Optional.of(
        new Exit(exit.cause(), exit.code(), exit.message() + gap, usage, null, exit.excused()));
  }

  private void superviseThrough(@Nullable Long found) {
    supervisorPid = found;
    Optional.ofNullable(found).ifPresent(sandbox::supervisedBy);
  }

  /** Also learns of the processes that it names. */
  private SupervisorStatus readStatus() throws IOException {
    SupervisorStatus status = SupervisorStatus.read(folder.status(id));
    pid = status.pid();
    watchdog = supervisor.find(status.watchdogPid()).orElse(null);
    Optional.ofNullable(status.watchdogPid()).ifPresent(sandbox::exempt);
    Optional.ofNullable(status.copierPid()).ifPresent(sandbox::exempt);
    return status;
  }

  private Exit explain(SupervisorStatus status) {
    Exit verdict = record.verdict();
    if (verdict != null && verdict.cause() == ExitCause.OUT_OF_MEMORY) {
      long limit = record.memoryLimitBytes();
      // The kernel kills only at the limit, even where it keeps no peak and no sample saw one.
      long peak = latest.peakMemoryBytes() > 0 ? latest.peakMemoryBytes() : limit;
      String message =
          "ran out of memory (limit " + Sizes.format(limit) + ", peak " + Sizes.format(peak) + ")";
      return new Exit(
          verdict.cause(), verdict.code(), message, new Usage(0, peak, latest.cpuMillis(), 0, 0));
    }
    if (verdict != null) {
      return new Exit(verdict.cause(), verdict.code(), verdict.message(), usage());
    }
    if (status.leaseLapsed()) {
      return new Exit(
          ExitCause.NODE_LOST,
          Exit.CODE_KILLED,
          "was stopped when its node lost touch with the ResourceManager",
          usage());
    }
    if (status.pid() == null) {
      return LaunchFailure.exitFor(
          new IOException(
              status.complaints().isEmpty() ? "its supervisor died" : status.complaints()));
    }
    Long code = status.exitCode();
    if (code == null) {
      return new Exit(
          ExitCause.KILLED, Exit.CODE_KILLED, "was killed along with its supervisor", usage());
    }
    return Optional.ofNullable(record.instance())
        .filter(instance -> instance.bus() != null)
        .flatMap(
            verticle ->
                VerticleLaunch.explain(
                    folder.log(occupant.app(), id, LogStream.STDOUT).path(),
                    folder.porch(id),
                    code.intValue(),
                    record.memoryLimitBytes(),
                    usage()))
        .orElseGet(
            () -> new Exit(ExitCause.EXITED, code.intValue(), "exited with code " + code, usage()));
  }

  /** The first verdict stands. */
  private void setVerdict(Exit verdict) {
    if (record.verdict() == null) {
      save(record.with(verdict, record.exit()));
    }
  }

  /** A full disk must not keep a container from being stopped or reported. */
  private void save(ContainerRecord changed) {
    record = changed;
    try {
      changed.save(folder.containerRecord(id));
    } catch (IOException e) {
      LoggerFactory.getLogger(ContainerProcess.class)
          .warn("the record of {} was not saved: {}", id, IoErrors.describe(e));
    }
  }

  private long length(LogStream stream) {
    return folder.log(occupant.app(), id, stream).length();
  }
}
