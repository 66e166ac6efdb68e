package io.weft.api.node;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A container on this node.
 *
 * @param user the owner of the container's app
 * @param runsAs the Unix user that the container runs as, or null for the NodeManager's own user
 */
public record LocalContainer(
    ContainerId id, AppId app, String user, Path workDir, @Nullable UnixUser runsAs) {
  /**
   * A Unix user. A service must make this user the owner of any file that the container is to
   * write.
   */
  public record UnixUser(int uid, int gid) {}
}
