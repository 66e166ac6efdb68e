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
  /** No image has a greater {@link #weight}. */
  int MAX_WEIGHT = 1000;

  /** How many things it holds, or KiB of users' bytes. */
  default int weight() {
    return 1;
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
      implements Image {
    @Override
    public int weight() {
      return Math.min(MAX_WEIGHT, 1 + uncoveredExits.size() / 10 + kibibytes(checkpoint));
    }
  }

  record AskImage(AppId app, Ask ask, Resources size, int used) implements Image {}

  /** Some of one app's, oldest first. */
  record ContainersImage(
      @JsonSerialize(converter = Series.Packer.class)
          @JsonDeserialize(converter = Series.Unpacker.class)
          List<Container> containers)
      implements Image {
    @Override
    public int weight() {
      return containers.size();
    }
  }

  /** With no launch, its master has yet to choose one. */
  record BindingImage(ContainerId container, @Nullable Launch launch) implements Image {}

  record UsageImage(long day, UsageReport usage) implements Image {}

  /** A piece of state that one entry brings back. */
  record EntryImage(Entry entry) implements Image {
    @Override
    public int weight() {
      return entry instanceof Entry.CellWritten written && written.cell() != null
          ? 1 + kibibytes(written.cell().value())
          : 1;
    }
  }

  private static int kibibytes(@Nullable Blob blob) {
    return blob == null ? 0 : blob.length() / 1024;
  }
}
