package io.weft.nm.isolation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A container in cgroup v1. It needs the memory controller, and uses the others where they exist.
 */
final class CgroupV1 implements ResourceGroup {
  static final List<String> CONTROLLERS = List.of("memory", "cpu", "cpuacct", "pids", "freezer");

  /** The hierarchy without controllers in which systemd keeps track of its units' processes. */
  static final String SYSTEMD = "name=systemd";

  /**
   * The key of the v2 hierarchy, which serves the same purpose on a host that mounts both kinds.
   */
  static final String HYBRID = "hybrid";

  private final MemoryPeak peak = new MemoryPeak();
  private final Cgroups groups;
  private final Path memory;

  CgroupV1(Cgroups groups) {
    this.groups = groups;
    this.memory = groups.folder("memory").orElseThrow();
  }

  @Override
  public void create(Limits limits) throws IOException {
    for (Path folder : groups.distinctFolders()) {
      Files.createDirectory(folder);
    }
    long bytes = limits.size().memoryBytes();
    // The limit on memory and swap together must not be below the limit on memory, so it is written
    // second.
    CgroupFiles.write(memory.resolve("memory.limit_in_bytes"), bytes);
    if (!CgroupFiles.writeIfPresent(memory.resolve("memory.memsw.limit_in_bytes"), bytes)) {
      CgroupFiles.write(memory.resolve("memory.swappiness"), 0);
    }
    write("cpu", "cpu.shares", Math.min(262_144, limits.size().milliCpus() * 1024 / 1000));
    if (limits.cpuCap()) {
      write("cpu", "cpu.cfs_period_us", CgroupFiles.CPU_PERIOD_MICROS);
      write("cpu", "cpu.cfs_quota_us", CgroupFiles.cpuQuotaMicros(limits.size()));
    }
    write("pids", "pids.max", limits.maxPids());
  }

  /**
   * Moving one thread through {@code tasks} avoids the host-wide lock that {@code cgroup.procs}
   * takes.
   */
  @Override
  public List<Path> attachFiles() {
    Optional<Path> hybrid = groups.folder(HYBRID);
    return groups.distinctFolders().stream()
        .map(
            folder -> folder.resolve(hybrid.equals(Optional.of(folder)) ? "cgroup.procs" : "tasks"))
        .toList();
  }

  @Override
  public List<ProcessHandle> members() throws IOException {
    return CgroupFiles.members(memory);
  }

  @Override
  public Sample sample() throws IOException {
    List<String> stat = CgroupFiles.words(memory.resolve("memory.stat"));
    long shared = CgroupFiles.field(stat, "total_shmem");
    long pageCache = CgroupFiles.field(stat, "total_cache") - shared;
    Optional<Path> cpu = groups.folder("cpuacct");
    boolean outOfMemory =
        CgroupFiles.field(CgroupFiles.words(memory.resolve("memory.oom_control")), "oom_kill") > 0;
    return new Sample(
        CgroupFiles.field(stat, "total_rss") + shared,
        peak.estimate(
            new MemoryPeak.Counters(
                CgroupFiles.number(memory.resolve("memory.max_usage_in_bytes")),
                pageCache,
                CgroupFiles.field(stat, "total_pgfault"),
                0,
                outOfMemory)),
        cpu.isEmpty() ? 0 : CgroupFiles.number(cpu.get().resolve("cpuacct.usage")) / 1_000_000,
        outOfMemory);
  }

  @Override
  public void kill() throws IOException {
    // Freezing takes a while, and a fork bomb would fill each place that the kill sets free.
    Optional<Path> pids = groups.folder("pids");
    if (pids.isPresent()) {
      CgroupFiles.writeIfPresent(pids.get().resolve("pids.max"), 0);
    }
    Optional<Path> freezer =
        groups.folder("freezer").map(folder -> folder.resolve("freezer.state"));
    boolean frozen = freezer.isPresent() && CgroupFiles.writeIfPresent(freezer.get(), "FROZEN");
    try {
      members().forEach(ProcessHandle::destroyForcibly);
    } finally {
      if (frozen) {
        CgroupFiles.write(freezer.get(), "THAWED");
      }
    }
  }

  @Override
  public boolean remove() throws IOException {
    // Members are found through the memory group, so no group is removed while the memory group has
    // members.
    if (!CgroupFiles.remove(memory)) {
      return false;
    }
    boolean gone = true;
    for (Path folder : groups.distinctFolders()) {
      gone &= CgroupFiles.remove(folder);
    }
    return gone;
  }

  private void write(String controller, String file, long value) throws IOException {
    Optional<Path> folder = groups.folder(controller);
    if (folder.isPresent()) {
      CgroupFiles.write(folder.get().resolve(file), value);
    }
  }
}
