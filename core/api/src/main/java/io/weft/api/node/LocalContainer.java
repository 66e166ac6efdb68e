package io.weft.api.node;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A container on this node.
 *
 * @param user its app's owner
 * @param runsAs null if it runs as the NodeManager's own user
 */
public record LocalContainer(
    ContainerId id, AppId app, String user, Path workDir, @Nullable UnixUser runsAs) {
  /** To whom a service must give what the container is to write. */
  public record UnixUser(int uid, int gid) {}
}
