package io.weft.api.node;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import java.nio.file.Path;

/** A container on this node. {@code user} is its app's owner. */
public record LocalContainer(ContainerId id, AppId app, String user, Path workDir) {}
