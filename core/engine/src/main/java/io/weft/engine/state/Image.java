package io.weft.engine.state;

import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.engine.state.Entry.AppEnded;
import io.weft.engine.state.Entry.AppSubmitted;
import io.weft.protocol.Blob;
import io.weft.protocol.Footprint;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Tagged;
import io.weft.protocol.report.UsageReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A small, immutable piece of a snapshot. Restoring a snapshot's images in order rebuilds the
 * state.
 */
@Tagged
public sealed interface Image {
  /** A part of a snapshot ends once its images have this {@link #weight}. */
  int MAX_WEIGHT = 1000;

  /** How many things it holds, or KiB of users' bytes. */
  default int weight() {
    return (int) (1 + Footprint.of(this) / 1024);
  }

  record Counters(long lastApp, long lastContainer) implements Image {}

  record NodeImage(
      NodeProfile profile, @Nullable Long lostAtMillis, @Nullable Long drainDeadlineMillis)
      implements Image {}

  /** It has {@code revisions} only if they differ from what was submitted. */
  record AppImage(
      AppSubmitted submitted,
      @Nullable Revisions revisions,
      @Nullable AppEnded ended,
      @Nullable Blob checkpoint,
      long exitsCovered,
      List<ContainerId> uncoveredExits,
      int attachments)
      implements Image {}

  /** One of the app's {@link Launches}, unless the submitted spec has it. */
  record LaunchImage(AppId app, int number, Launch launch) implements Image {}

  /**
   * Only in version 1 does the ask hold its launch.
   *
   * @param droppedLaunch the fingerprint of a launch that has been dropped
   */
  record AskImage(
      AppId app,
      Ask ask,
      Resources size,
      int used,
      @Nullable Integer launchNumber,
      @Nullable Integer droppedLaunch)
      implements Image {}

  /** Some of one app's, oldest first. */
  record ContainersImage(
      @JsonSerialize(converter = ContainerRuns.Packer.class)
          @JsonDeserialize(converter = ContainerRuns.Unpacker.class)
          List<Container> containers)
      implements Image {
    @Override
    public int weight() {
      return containers.size();
    }
  }

  /** Version 1 holds the launch. With no launch and no number, the master has yet to choose. */
  record BindingImage(
      ContainerId container, @Nullable Launch launch, @Nullable Integer launchNumber)
      implements Image {}

  record UsageImage(long day, UsageReport usage) implements Image {}

  /** A piece of state that one entry brings back. */
  record EntryImage(Entry entry) implements Image {}
}
