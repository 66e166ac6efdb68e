package io.weft.protocol;

/**
 * Fixes the content of a URL for one job, or for one version of a service, so that all nodes use
 * the same bytes.
 *
 * @param kept whether the ResourceManagers have a copy among the uploads
 */
public record Pin(String sha256, boolean kept) {}
