from django import template

from goldenapp.demo.guide import guide_for

register = template.Library()
register.simple_tag(guide_for)
