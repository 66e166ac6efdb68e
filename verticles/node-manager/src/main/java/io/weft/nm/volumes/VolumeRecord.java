package io.weft.nm.volumes;

import io.weft.protocol.VolumeInfo;

/** What a node stores beside a volume's data. */
public record VolumeRecord(int version, VolumeInfo volume) {}
