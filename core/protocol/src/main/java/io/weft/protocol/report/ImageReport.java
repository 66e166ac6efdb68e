package io.weft.protocol.report;

import org.jspecify.annotations.Nullable;

/**
 * The image of a group of tasks, of a master, or of one version of a service.
 *
 * @param task the name of the group or the service, or {@code master}
 * @param name the image as its spec names it
 * @param digest null for an archive, and until a node has resolved the tag
 */
public record ImageReport(String task, int version, String name, @Nullable String digest) {}
