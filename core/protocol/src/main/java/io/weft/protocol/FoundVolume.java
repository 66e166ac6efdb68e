package io.weft.protocol;

/** A volume whose folder is on a node's disk. {@code bytes} is 0 until the node has measured it. */
public record FoundVolume(VolumeInfo info, long bytes) {}
