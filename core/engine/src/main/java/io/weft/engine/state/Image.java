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
  /** A part of a snapshot ends once the {@link #weight}s of its images add up to this. */
  int MAX_WEIGHT = 1000;

  /** A rough size: one for each container, and otherwise one for each KiB. */
  default int weight() {
    return (int) (1 + Footprint.of(this) / 1024);
  }

  record Counters(long lastApp, long lastContainer) implements Image {}

  record NodeImage(
      NodeProfile profile, @Nullable Long lostAtMillis, @Nullable Long drainDeadlineMillis)
      implements Image {}

  /** {@code revisions} is null if the app has not changed since its submit. */
  record AppImage(
      AppSubmitted submitted,
      @Nullable Revisions revisions,
      @Nullable AppEnded ended,
      @Nullable Blob checkpoint,
      long exitsCovered,
      List<ContainerId> uncoveredExits,
      int attachments)
      implements Image {}

  /** One of the app's {@link Launches} that is not in the submitted spec. */
  record LaunchImage(AppId app, int number, Launch launch) implements Image {}

  /**
   * The ask holds its launch only in version 1 of the format.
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

  /** Some of one app's containers, oldest first. */
  record ContainersImage(
      @JsonSerialize(converter = PackedContainers.Packer.class)
          @JsonDeserialize(converter = PackedContainers.Unpacker.class)
          List<Container> containers)
      implements Image {
    @Override
    public int weight() {
      return containers.size();
    }
  }

  /**
   * Only version 1 of the format holds the launch. If both the launch and its number are null, the
   * master has yet to choose.
   */
  record BindingImage(
      ContainerId container, @Nullable Launch launch, @Nullable Integer launchNumber)
      implements Image {}

  record UsageImage(long day, UsageReport usage) implements Image {}

  /** A piece of state that is restored by applying an entry. */
  record EntryImage(Entry entry) implements Image {
    /** Shared values may be most of a snapshot, and measuring each would hold up the journal. */
    @Override
    public int weight() {
      return entry instanceof Entry.SharedValueWritten written && written.cell() != null
          ? 1 + written.key().lengthWith(written.cell()) / 1024
          : Image.super.weight();
    }
  }
}
