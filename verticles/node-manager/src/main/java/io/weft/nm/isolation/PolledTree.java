package io.weft.nm.isolation;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A container without cgroups. Its members are the supervisor's descendants and session, every
 * process that carries the container's marker, and every process that was once seen to be a member.
 * Only memory is limited, and only at each sample.
 */
final class PolledTree implements ResourceGroup {
  private static final Duration SAMPLE_AGE = Duration.ofMillis(100);

  private final String marker;
  private final long memoryLimitBytes;
  private final ProcessTable table;

  /** Handles know their process's start time, so a reused pid is not taken for a member. */
  private final Map<Long, ProcessHandle> known = new HashMap<>();

  private final Map<Long, Long> cpuMillisOfKnown = new HashMap<>();
  private long cpuMillisOfEnded;
  private final Set<Long> exempt = new HashSet<>();
  private long supervisorPid = -1;
  private @Nullable ProcessHandle supervisor;
  private boolean exceededLimit;

  PolledTree(String marker, long memoryLimitBytes, ProcessTable table) {
    this.marker = marker;
    this.memoryLimitBytes = memoryLimitBytes;
    this.table = table;
  }

  @Override
  public void create(Limits limits) {
    // The tree exists once its first process does.
  }

  @Override
  public List<Path> attachFiles() {
    return List.of();
  }

  @Override
  public void supervisedBy(long pid) {
    supervisorPid = pid;
    supervisor = ProcessHandle.of(pid).orElse(null);
    exempt(pid);
  }

  @Override
  public void exempt(long helperPid) {
    exempt.add(helperPid);
  }

  @Override
  public List<ProcessHandle> members() throws IOException {
    return scan(Duration.ZERO).stream()
        .map(row -> known.get(row.pid()))
        .filter(Objects::nonNull)
        .toList();
  }

  @Override
  public Sample sample() throws IOException {
    long memoryBytes = scan(SAMPLE_AGE).stream().mapToLong(ProcessTable.Row::memoryBytes).sum();
    known.forEach(
        (pid, process) ->
            process
                .info()
                .totalCpuDuration()
                .ifPresent(cpu -> cpuMillisOfKnown.put(pid, cpu.toMillis())));
    long cpuMillis =
        cpuMillisOfEnded + cpuMillisOfKnown.values().stream().mapToLong(Long::longValue).sum();
    exceededLimit |= memoryBytes > memoryLimitBytes;
    return new Sample(memoryBytes, memoryBytes, cpuMillis, exceededLimit);
  }

  @Override
  public void kill() throws IOException {
    members().forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public boolean remove() throws IOException {
    return members().isEmpty();
  }

  private List<ProcessTable.Row> scan(Duration maxAge) throws IOException {
    forgetEnded();
    List<ProcessTable.Row> rows = table.read(maxAge);
    Map<Long, List<ProcessTable.Row>> byParent =
        rows.stream().collect(Collectors.groupingBy(ProcessTable.Row::parent));
    Deque<ProcessTable.Row> pending = new ArrayDeque<>(rows.stream().filter(this::isRoot).toList());
    Map<Long, ProcessTable.Row> found = new TreeMap<>();
    while (!pending.isEmpty()) {
      ProcessTable.Row row = pending.remove();
      if (found.put(row.pid(), row) == null) {
        pending.addAll(byParent.getOrDefault(row.pid(), List.of()));
      }
    }
    found.keySet().removeAll(exempt);
    found
        .keySet()
        .forEach(
            pid -> ProcessHandle.of(pid).ifPresent(process -> known.putIfAbsent(pid, process)));
    return List.copyOf(found.values());
  }

  private boolean isRoot(ProcessTable.Row row) {
    if (known.containsKey(row.pid()) || row.marker().equals(marker)) {
      return true;
    }
    // The kernel does not reuse a session's id while the session has a member, so a new owner of
    // that pid means another session.
    return (row.session() == supervisorPid || row.pid() == supervisorPid)
        && ProcessHandle.of(supervisorPid).map(owner -> owner.equals(supervisor)).orElse(true);
  }

  private void forgetEnded() {
    for (ProcessHandle process : List.copyOf(known.values())) {
      if (!process.isAlive()) {
        known.remove(process.pid());
        cpuMillisOfEnded += requireNonNullElse(cpuMillisOfKnown.remove(process.pid()), 0L);
      }
    }
  }
}
