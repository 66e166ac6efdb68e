/**
 * Reads the YAML, JSON and XML that users write, with errors that name the file, the line and the
 * cause. {@link io.weft.protocol.document.Documents} parses a file, {@link
 * io.weft.protocol.document.SpecFormat} reads a spec, and {@link
 * io.weft.protocol.document.QueueText} reads a queue file.
 */
@NullMarked
package io.weft.protocol.document;

import org.jspecify.annotations.NullMarked;
