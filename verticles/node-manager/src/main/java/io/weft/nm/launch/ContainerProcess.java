package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.agent.ExitEvidence;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.api.TaskFiles;
import io.weft.api.Usage;
import io.weft.nm.isolation.ProcessTable;
import io.weft.nm.isolation.ResourceGroup;
import io.weft.nm.jvm.JvmExit;
import io.weft.nm.store.ContainerOwner;
import io.weft.nm.store.ContainerRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.WorkDirOwnership;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.logs.LogStream;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A container's processes, from launch or adoption until the last one has ended. Calls block. */
public final class ContainerProcess {
  private final NodeFolder folder;
  private final ContainerId id;
  private final ContainerOwner owner;
  private final TaskFiles files;
  private final ResourceGroup group;
  private final Supervisor supervisor;
  private ContainerRecord record;
  private @Nullable Long supervisorPid;
  private @Nullable ProcessHandle watchdog;
  private @Nullable Long sentinelPid;
  private @Nullable Long pid;
  private ResourceGroup.Sample latest = new ResourceGroup.Sample(0, 0, 0, false);

  ContainerProcess(
      NodeFolder folder, ContainerId id, ContainerRecord record, ProcessTable processes) {
    this.folder = folder;
    this.id = id;
    this.record = record;
    this.owner = record.occupant();
    this.files = requireNonNullElse(record.files(), TaskFiles.NONE);
    this.supervisor = new Supervisor(folder.status(launchId()).toString());
    this.group =
        record.cgroups().group(folder.workDir(launchId()), record.memoryLimitBytes(), processes);
  }

  interface Starter {
    /** Starts the processes, and returns the supervisor's exit. */
    CompletableFuture<?> startIn(ResourceGroup group) throws IOException;
  }

  public synchronized LaunchInfo info() {
    return new LaunchInfo(
        id,
        folder.containerDir(id),
        folder.stateDir(id),
        owner.account(),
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

  public ContainerOwner owner() {
    return owner;
  }

  /**
   * Takes the working directory back from the container's user. Call this after the container's
   * end, and before the node reads anything in that directory.
   */
  public void takeBackFiles() throws IOException {
    if (Files.isSymbolicLink(folder.workDir(id))) {
      // A container with the node's uid can put a link there, to what its sandbox hides.
      folder.clearWorkDir(id);
    } else if (owner.account() != null) {
      WorkDirOwnership.takeBack(folder.workDir(id), owner.account());
    }
  }

  public void rotateLogs(long maxBytes) throws IOException {
    for (LogStream stream : LogStream.values()) {
      folder.log(owner.app(), id, stream).rotate(maxBytes);
    }
  }

  public TaskFiles files() {
    return files;
  }

  /** The id under which the processes were started: the container's own, or its spare JVM's. */
  private ContainerId launchId() {
    return requireNonNullElse(record.spare(), id);
  }

  /** Returns the supervisor's exit. If this method throws, no process is left. */
  synchronized CompletableFuture<?> launch(Starter starter) throws IOException {
    try {
      record.save(folder.containerRecord(id));
      CompletableFuture<?> exited = starter.startIn(group);
      setSupervisor(readStatus().supervisorPid());
      return exited;
    } catch (IOException | RuntimeException e) {
      group.destroy();
      throw e;
    }
  }

  /**
   * Finds the processes that an earlier NodeManager launched. Returns false if the launch never got
   * as far as a supervisor.
   */
  synchronized boolean adopt() throws IOException {
    SupervisorStatus status = readStatus();
    setSupervisor(supervisor.find(status.supervisorPid()).map(ProcessHandle::pid).orElse(null));
    if (record.hasOutputsInDoubt() && record.exit() != null && record.exit().succeeded()) {
      save(record.with(record.verdict(), null));
    }
    return status.supervisorPid() != null;
  }

  public synchronized boolean isSupervised() {
    return supervisor.find(supervisorPid).isPresent();
  }

  public synchronized boolean hasMembers() throws IOException {
    return !group.members().isEmpty();
  }

  /** Kills once more, without waiting. Returns how many processes are left. */
  public synchronized int killAgain() throws IOException {
    group.kill();
    return group.members().size();
  }

  public synchronized String describeSurvivors() throws IOException {
    List<Long> pids = group.members().stream().map(ProcessHandle::pid).sorted().limit(5).toList();
    return pids.isEmpty()
        ? "the kernel does not let its cgroup go"
        : "SIGKILL does not end "
            + (pids.size() == 1 ? "the process " + pids.get(0) : "the processes " + pids)
            + ", as when a disk or a device hangs";
  }

  public synchronized List<ProcessHandle> members() throws IOException {
    return group.members();
  }

  /** Measures memory and cpu. When one process runs out of memory, the others are killed too. */
  public synchronized void measure() throws IOException {
    ResourceGroup.Sample now = group.sample();
    long peak =
        Math.max(latest.peakMemoryBytes(), Math.max(now.peakMemoryBytes(), now.memoryBytes()));
    if (now.outOfMemory() && now.peakMemoryBytes() <= 0) {
      // Where the kernel keeps no peak, its kill shows that the limit was reached.
      peak = record.memoryLimitBytes();
    }
    latest =
        new ResourceGroup.Sample(
            now.memoryBytes(),
            peak,
            Math.max(latest.cpuMillis(), now.cpuMillis()),
            now.outOfMemory());
    if (now.outOfMemory()) {
      setVerdict(outOfMemory());
      group.kill();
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

  /**
   * Records why the node stops the container. The verdict is reported whatever code the process
   * then exits with.
   */
  public synchronized void recordStop(Exit verdict) throws IOException {
    measure();
    if (isSupervised() && evidence(readStatus()).isUndecided()) {
      setVerdict(verdict);
    }
  }

  public synchronized void recordTimeout(Duration timeout) {
    save(record.extendedTo(timeout));
  }

  /**
   * Sends the stop signal to the main process, so that it can still use its helpers while it stops.
   */
  public synchronized void terminateMain() throws IOException {
    if (record.verdict() != null) {
      // The supervisor then records a stop too, in case the verdict has not reached the disk.
      supervisor.find(sentinelPid).ifPresent(ProcessHandle::destroy);
    }
    for (ProcessHandle member : group.members()) {
      if (Objects.equals(member.pid(), pid)) {
        StopSignal.send(record.stopSignal(), member);
      }
    }
  }

  /** Sends SIGTERM to the processes that the main process has started. */
  public synchronized void terminateOthers() throws IOException {
    group.members().stream()
        .filter(
            member ->
                !Objects.equals(member.pid(), pid) && !Objects.equals(member.pid(), sentinelPid))
        .forEach(ProcessHandle::destroy);
  }

  public synchronized void kill() throws IOException {
    statusOnceSettled();
    group.kill();
    supervisor.awaitEnd(supervisorPid);
  }

  /**
   * Kills whatever the main process left behind, and returns the exit. The result is empty while a
   * process refuses to die.
   */
  public synchronized Optional<Exit> finish() throws IOException {
    SupervisorStatus status = statusOnceSettled();
    if (record.exit() == null) {
      measure();
      save(record.with(record.verdict(), judge(status)));
    }
    if (!group.destroy()) {
      return Optional.empty();
    }
    Optional.ofNullable(watchdog).ifPresent(ProcessHandle::destroyForcibly);
    supervisor.find(sentinelPid).ifPresent(ProcessHandle::destroyForcibly);
    if (status.exitCode() == null || status.copierPid() != null) {
      supervisor.awaitEnd(supervisorPid);
      supervisor.awaitEnd(readStatus().copierPid());
      status = readStatus();
    }
    if (record.spare() != null) {
      Files.deleteIfExists(folder.containerDir(record.spare()));
    }
    Exit exit = requireNonNull(record.exit());
    Usage last = exit.usage();
    Usage usage =
        new Usage(
            0,
            last.peakMemoryBytes(),
            last.cpuMillis(),
            length(LogStream.STDOUT),
            length(LogStream.STDERR),
            last.runMillis());
    String gap =
        status.lostOutput() ? ", and its node's disk had no room for some of its output" : "";
    return Optional.of(
        new Exit(exit.cause(), exit.code(), exit.message() + gap, usage, null, exit.excused()));
  }

  /**
   * After the task's exit, the supervisor watches its sentinel for a moment. This method waits for
   * that, because the supervisor would mistake a kill for a stop by the host.
   */
  private SupervisorStatus statusOnceSettled() throws IOException {
    if (isSupervised() && readStatus().exitCode() != null) {
      supervisor.awaitEnd(supervisorPid);
    }
    return readStatus();
  }

  private void setSupervisor(@Nullable Long found) {
    supervisorPid = found;
    Optional.ofNullable(found).ifPresent(group::supervisedBy);
  }

  /** Reads the status file, and updates the pids from it. */
  private SupervisorStatus readStatus() throws IOException {
    SupervisorStatus status = SupervisorStatus.read(folder.status(id));
    pid = status.pid();
    watchdog = supervisor.find(status.watchdogPid()).orElse(null);
    sentinelPid = status.sentinelPid();
    Stream.of(
            status.watchdogPid(),
            status.copierPid(),
            status.feederPid(),
            status.initPid(),
            sentinelPid)
        .filter(Objects::nonNull)
        .forEach(group::exempt);
    return status;
  }

  private ExitEvidence evidence(SupervisorStatus status) {
    return new ExitEvidence(
        record.verdict(),
        status.leaseLapsed(),
        status.interrupted(),
        record.hasOutputsInDoubt(),
        status.lostInput().orElse(ownExit(status)));
  }

  private Exit judge(SupervisorStatus status) throws IOException {
    Exit exit = evidence(status).judge();
    Usage usage = usage().withRunMillis(record.runMillis(folder.status(id), status.exitCode()));
    return new Exit(exit.cause(), exit.code(), exit.message(), usage, null, exit.excused());
  }

  private Exit outOfMemory() {
    return Exit.of(
        ExitCause.OUT_OF_MEMORY,
        Exit.CODE_KILLED,
        "ran out of memory (limit %s, peak %s)"
            .formatted(
                Sizes.format(record.memoryLimitBytes()), Sizes.format(latest.peakMemoryBytes())));
  }

  /** The exit by the process's own end, or null if the supervisor has recorded no end. */
  private @Nullable Exit ownExit(SupervisorStatus status) {
    if (status.pid() == null) {
      return status.errors().isEmpty() ? null : LaunchFailure.exitFor(status.startFailure());
    }
    Long code = status.exitCode();
    if (code == null) {
      return null;
    }
    return Optional.ofNullable(record.instance())
        .filter(instance -> instance.bus() != null)
        .flatMap(
            verticle ->
                JvmExit.explain(
                    folder.log(owner.app(), id, LogStream.STDOUT).path(),
                    folder.containerDir(id),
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
    return folder.log(owner.app(), id, stream).length();
  }
}
