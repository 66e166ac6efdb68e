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
 * @param occupant the container's owner
 * @param spare the id of the spare JVM that the container took over, or null; the cgroups and the
 *     supervisor keep that id
 * @param cgroups where the container's processes are
 * @param memoryLimitBytes the container's memory limit
 * @param startedAtMillis when the container was launched
 * @param bootId the host's boot id at the launch, or null if the host has none
 * @param timeout how long the container may run
 * @param instance how the container serves, or null if it does not
 * @param files which files of the working directory are uploaded
 * @param stopSignal what asks its main process to stop, or null for SIGTERM
 * @param verdict why the node began to stop the container; this outranks the exit code
 * @param exit how the container ended, saved before the cgroups that hold the evidence are removed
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
    @Nullable String stopSignal,
    @Nullable Exit verdict,
    @Nullable Exit exit) {

  /** Whether the container has outputs, and the host has been restarted since the launch. */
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
        stopSignal,
        newVerdict,
        newExit);
  }

  /** A limit never shrinks, in whatever order two extensions are saved. */
  public ContainerRecord extendedTo(Duration limit) {
    Duration longer = timeout == null || timeout.compareTo(limit) > 0 ? timeout : limit;
    return new ContainerRecord(
        version,
        occupant,
        spare,
        cgroups,
        memoryLimitBytes,
        startedAtMillis,
        bootId,
        longer,
        instance,
        files,
        stopSignal,
        verdict,
        exit);
  }

  /**
   * The write is atomic but not synced. A crash of the host could lose the file, but would end the
   * container too.
   */
  public void save(Path file) throws IOException {
    Path draft = Files.write(file.resolveSibling(".draft"), Codec.encode(this));
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  /**
   * How long a container has run that is now over. One that ended by itself may have done so while
   * no NodeManager ran, so its end is when the supervisor wrote the exit code to {@code status}.
   */
  public long runMillis(Path status, @Nullable Long exitCode) throws IOException {
    long endMillis =
        verdict == null && exitCode != null
            ? Files.getLastModifiedTime(status).toMillis()
            : System.currentTimeMillis();
    return Math.max(0, endMillis - startedAtMillis);
  }
}
