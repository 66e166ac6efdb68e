/** YARN's REST API. */
@NullMarked
package io.weft.yarn.rest;

import org.jspecify.annotations.NullMarked;
