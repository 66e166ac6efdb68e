/**
 * The forms of containers' logs. A {@link io.weft.protocol.logs.LogChunk} is the piece that one
 * read returns, and a {@link io.weft.protocol.logs.LogBundle} is the file that stores many logs of
 * an app.
 */
@NullMarked
package io.weft.protocol.logs;

import org.jspecify.annotations.NullMarked;
