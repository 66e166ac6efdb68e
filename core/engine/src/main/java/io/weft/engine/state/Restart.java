package io.weft.engine.state;

import io.weft.api.Revision;
import io.weft.api.Task;
import java.util.Objects;

/**
 * A version of a service that only repeats an earlier one, and so runs the same image.
 *
 * @param origin the version for which the image's tag was resolved
 */
public record Restart(String service, int version, int origin) {
  boolean isIn(Revision revision) {
    return Objects.equals(revision.serviceVersions().get(service), version);
  }

  boolean isOf(Task task) {
    return task.version() == version && task.name().equals(service);
  }
}
