/**
 * Packs folders and outputs into zips, and unpacks archives safely. {@link
 * io.weft.protocol.archive.Zips} has Weft's own zip format, and every entry is written through an
 * {@link io.weft.protocol.archive.Unpacker}.
 */
@NullMarked
package io.weft.protocol.archive;

import org.jspecify.annotations.NullMarked;
