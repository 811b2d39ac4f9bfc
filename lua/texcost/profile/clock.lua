local clock = {}
function clock.true_us(us)
  return us
end
return clock
