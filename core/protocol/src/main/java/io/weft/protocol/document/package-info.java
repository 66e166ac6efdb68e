/**
 * Reads the YAML and JSON that users write, with errors that name the file, the line and the cause.
 */
@NullMarked
package io.weft.protocol.document;

import org.jspecify.annotations.NullMarked;
