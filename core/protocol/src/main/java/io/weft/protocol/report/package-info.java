/**
 * The JSON of the HTTP API and of {@code --json}. Scripts rely on it: add fields, but change none.
 */
@NullMarked
package io.weft.protocol.report;

import org.jspecify.annotations.NullMarked;
