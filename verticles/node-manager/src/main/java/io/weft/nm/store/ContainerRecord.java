package io.weft.nm.store;

import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.TaskFiles;
import io.weft.nm.isolation.Cgroups;
import io.weft.protocol.Codec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a restarted NodeManager needs to adopt a container.
 *
 * @param version of the format
 * @param occupant whose it is
 * @param spare the id that its JVM was started ahead under, which its cgroups and supervisor keep
 * @param cgroups where its processes are
 * @param memoryLimitBytes its limit
 * @param startedAtMillis when it was launched
 * @param bootId the host's at that time, or null if it has none
 * @param timeout how long it may run
 * @param instance how it serves, if it does
 * @param files what is kept of its working directory
 * @param verdict why the node began to stop it, which outranks whatever code it then exits with
 * @param exit how it ended, saved before the cgroups that hold the evidence are removed
 */
public record ContainerRecord(
    int version,
    ContainerOwner occupant,
    @Nullable ContainerId spare,
    Cgroups cgroups,
    long memoryLimitBytes,
    long startedAtMillis,
    @Nullable String bootId,
    @Nullable Duration timeout,
    @Nullable InstanceRecord instance,
    @Nullable TaskFiles files,
    @Nullable Exit verdict,
    @Nullable Exit exit) {

  /** Whether it has outputs, and the host has been restarted since it was launched. */
  public boolean hasOutputsInDoubt() {
    return files != null
        && !files.outputs().isEmpty()
        && bootId != null
        && !bootId.equals(BootId.CURRENT);
  }

  public ContainerRecord with(@Nullable Exit newVerdict, @Nullable Exit newExit) {
    return new ContainerRecord(
        version,
        occupant,
        spare,
        cgroups,
        memoryLimitBytes,
        startedAtMillis,
        bootId,
        timeout,
        instance,
        files,
        newVerdict,
        newExit);
  }

  /**
   * Atomic but not synced: a crash of the host, which could lose the file, ends the container too.
   */
  public void save(Path file) throws IOException {
    Path draft = Files.write(file.resolveSibling(".draft"), Codec.encode(this));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
