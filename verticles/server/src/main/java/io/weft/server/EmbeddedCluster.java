package io.weft.server;

import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FolderLock;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A private cluster of one node for the duration of one command. */
public final class EmbeddedCluster {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedCluster.class);
  private static final String PREFIX = "weft-embedded-";

  /** A younger folder may belong to a command that has not locked it yet. */
  private static final Duration ABANDONED_AFTER = Duration.ofSeconds(30);

  private static final Duration ALERT_WAIT = Duration.ofSeconds(10);

  private EmbeddedCluster() {}

  /** Starts the cluster in a temporary folder, and returns the file of its client settings. */
  public static Path start(boolean cgroups, Teardown teardown, Consumer<Throwable> onFatal)
      throws IOException {
    Path temporary =
        Path.of(Installation.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir")))
            .toAbsolutePath();
    Path folder =
        teardown.uninterrupted(
            () -> {
              Path fresh = Files.createTempDirectory(temporary, PREFIX);
              teardown.add(() -> Disk.deleteTree(fresh));
              return fresh;
            });
    removeAbandoned(temporary, folder);
    return LocalCluster.start(
        folder,
        new LocalCluster.Plan(1, 1, 0, null, null, false, cgroups, null, false),
        teardown,
        onFatal,
        EmbeddedCluster::awaitAlerts);
  }

  /** The journal goes with the cluster, so this is the last chance for the app's alerts. */
  private static void awaitAlerts(ResourceManagerDaemon manager) {
    // A cluster that has failed delivers nothing more.
    BooleanSupplier isDone =
        () ->
            manager
                    .waitingAlerts()
                    .get()
                    .timeout(ALERT_WAIT.toSeconds(), TimeUnit.SECONDS)
                    .otherwise(0)
                    .await()
                == 0;
    if (!Polling.await(ALERT_WAIT, isDone)) {
      LOG.warn(
          "an alert was not delivered within {}, and is dropped, since this command's own cluster stops",
          Durations.format(ALERT_WAIT));
    }
  }

  /** Removes the clusters of this user's commands that were killed before they could clean up. */
  private static void removeAbandoned(Path temporary, Path own) throws IOException {
    try (DirectoryStream<Path> folders = Files.newDirectoryStream(temporary, PREFIX + "*")) {
      for (Path folder : folders) {
        try {
          if (Files.getOwner(folder, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(own))
              && Files.getLastModifiedTime(folder)
                  .toInstant()
                  .isBefore(Instant.now().minus(ABANDONED_AFTER))
              && FolderLock.holder(folder).isEmpty()) {
            LocalCluster.stopAll(folder);
            Disk.deleteTree(folder);
          }
        } catch (IOException | Refusal e) {
          LOG.debug("another command is removing {}", folder, e);
        }
      }
    }
  }
}
