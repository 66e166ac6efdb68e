/** The HTTP API. */
@NullMarked
package io.weft.web;

import org.jspecify.annotations.NullMarked;
